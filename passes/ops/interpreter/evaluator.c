// Runs the rule in each op's row.

#include "capi/bridge/data_layout.h"

#include "passes/ops/interpreter/rule.h"

Evaluator *evaluatorCreate(MlirContext context, BridgeSymbolCache *symbols,
                           ConversionCache *conversions, EngineLimits limits) {
  Evaluator *evaluator = allocate(1, sizeof(Evaluator));
  engineInit(&evaluator->engine, context, limits);
  evaluator->symbols = symbols;
  evaluator->conversions = conversions;
  return evaluator;
}

void evaluatorDestroy(Evaluator *evaluator) {
  for (ptrdiff_t i = 0; i < hmlen(evaluator->bindings); ++i)
    valueRelease(evaluator->bindings[i].value);
  hmfree(evaluator->bindings);
  engineDestroy(&evaluator->engine);
  free(evaluator);
}

Engine *evaluatorEngine(Evaluator *evaluator) { return &evaluator->engine; }

Value *evaluatorLookup(Evaluator *evaluator, MlirValue key) {
  return hmget(evaluator->bindings, key);
}

void evaluatorBind(Evaluator *evaluator, MlirValue key, Value *value) {
  valueRelease(hmget(evaluator->bindings, key));
  hmput(evaluator->bindings, key, value);
}

void evaluatorForget(Evaluator *evaluator, MlirValue key) {
  Value *value = hmget(evaluator->bindings, key);
  if (!value)
    return;
  valueRelease(value);
  (void)hmdel(evaluator->bindings, key);
}

/// Vectors, memrefs and encoded tensors have layouts or rules that the evaluator does not know.
static bool isSupportedType(MlirType type) {
  if (mlirTypeIsARankedTensor(type))
    return elementOf(type).kind != ELEMENT_NONE &&
           mlirAttributeIsNull(mlirRankedTensorTypeGetEncoding(type));
  return !mlirTypeIsAShaped(type) ||
         (mlirTypeIsATensor(type) && elementOf(type).kind != ELEMENT_NONE);
}

static bool hasShapeOfType(const Value *value, MlirType type) {
  if (!mlirTypeIsARankedTensor(type))
    return true;
  const int64_t *extents;
  bool matches = bridgeTypeGetShape(type, &extents) == value->shape.rank;
  for (int d = 0; matches && d < value->shape.rank; ++d)
    matches = extents[d] < 0 || extents[d] == value->shape.extents[d];
  return matches;
}

static bool runCall(Call *call) {
  Engine *engine = call->engine;
  EvaluatorHost host = call->evaluator->host;
  if (!call->row->rule.run && !host.run)
    return engineFail(engine, REASON_UNSUPPORTED_OP);
  for (int i = 0; i < call->numResults; ++i)
    if (!isSupportedType(builtinTypeOf(resultType(call->op, i))))
      return engineFail(engine, REASON_UNSUPPORTED_TYPE);
  OperandUse use = call->row->rule.run ? call->row->rule.operandUse : MOVES_ELEMENTS;
  if ((call->evaluator->repeats && !engineCharge(engine, 1, WEIGHT_INTERPRETED)) ||
      !takeOperands(call->evaluator, call->op, use, call->operands) ||
      !(host.run ? host.run(call, host.userData) : call->row->rule.run(call)))
    return false;
  for (int i = 0; i < call->numResults; ++i)
    if (!hasShapeOfType(call->results[i], builtinTypeOf(resultType(call->op, i))))
      return engineFail(engine, REASON_OUT_OF_RANGE);
  return true;
}

Call beginCall(Evaluator *evaluator, MlirOperation op) {
  Call call = {.evaluator = evaluator,
               .engine = &evaluator->engine,
               .op = op,
               .row = opRowOf(op),
               .numOperands = (int)mlirOperationGetNumOperands(op),
               .numResults = (int)mlirOperationGetNumResults(op)};
  call.operands = allocate((size_t)call.numOperands + (size_t)call.numResults, sizeof(Value *));
  call.results = call.operands + call.numOperands;
  return call;
}

bool runOp(Evaluator *evaluator, MlirOperation op) {
  Call call = beginCall(evaluator, op);
  call.mayDeferChecks =
      call.numResults == 1 && mlirValueEqual(mlirOperationGetResult(op, 0), evaluator->onlyStored);
  bool succeeded = runCall(&call);
  for (int i = 0; succeeded && i < call.numResults; ++i)
    evaluatorBind(evaluator, mlirOperationGetResult(op, i), valueRetain(call.results[i]));
  endCall(&call);
  return succeeded;
}

int indexBitsAt(MlirOperation op) {
  int64_t bits = bridgeOpGetIndexBitwidth(op);
  return bits > 0 && bits <= HELD_INDEX_BITS ? (int)bits : HELD_INDEX_BITS + 1;
}

Status evaluatorRun(Evaluator *evaluator, MlirOperation op) {
  evaluator->indexBits = indexBitsAt(op);
  evaluator->engine.workDone = 0;
  evaluator->lowered.ptr = NULL;
  return engineStatus(&evaluator->engine, runOp(evaluator, op));
}

Status evaluatorRunToStore(Evaluator *evaluator, MlirOperation op) {
  evaluator->onlyStored = mlirOperationGetResult(op, 0);
  Status status = evaluatorRun(evaluator, op);
  evaluator->onlyStored.ptr = NULL;
  return status;
}

MlirOperation findExit(MlirOperation function) {
  MlirOperation found = {NULL};
  // Nothing has verified an unregistered function.
  FOR_EACH_BLOCK (block, mlirOperationGetRegion(function, 0)) {
    MlirOperation last = blockLastOp(block);
    if (!opHas(last, TRAIT_TERMINATOR))
      return (MlirOperation){NULL};
    if (mlirOperationGetNumSuccessors(last))
      continue;
    if (found.ptr && mlirOperationGetNumOperands(last) != mlirOperationGetNumOperands(found))
      return (MlirOperation){NULL};
    found = last;
  }
  return found;
}

Status evaluatorCall(Evaluator *evaluator, MlirOperation function, Value *const *arguments,
                     Value **results, EvaluatorHost host) {
  evaluator->indexBits = indexBitsAt(function);
  evaluator->host = host;
  bool succeeded = runFunction(evaluator, function, arguments, results);
  evaluator->host = (EvaluatorHost){0};
  return engineStatus(&evaluator->engine, succeeded);
}

CopyKind evaluatorCopyKind(const Evaluator *evaluator, MlirOperation op) {
  CopyKind kind = copyKindOf(op);
  return kind || mlirOperationIsNull(evaluator->lowered) ? kind
                                                         : copyKindOfFunction(evaluator->lowered);
}
