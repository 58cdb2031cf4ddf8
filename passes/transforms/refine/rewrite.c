#include "passes/transforms/refine/rewrite.h"

#include "capi/bridge/queries.h"
#include "capi/core/functions.h"
#include "passes/ops/emit.h"
#include "passes/plan/copies.h"
#include "passes/transforms/refine/empty_tensors.h"

typedef struct {
  const Instance *instance;
  const Body *body;
  /// Per value: the one that holds the same with the most exact type, and whether the original
  /// may still be used.
  MlirValue *best;
  bool *isReplaced;
  /// stb_ds arrays, in step order.
  MlirOperation *doomed;
  struct {
    const void *key;
    bool value;
  } *spared;
} Rewriter;

bool becomesConstant(const Step *step, const Fact *fact) {
  return step->kind == STEP_OP && !step->rule->isConstant && fact->isFromShape &&
         !mlirAttributeIsNull(fact->value) && !mlirTypeIsAFloat(fact->type);
}

const Instance *calledVersion(const StepState *state) {
  if (!state->callee)
    return NULL;
  const Function *function = state->callee->function;
  return functionIsPinned(function) ? function->root : state->callee->version;
}

static bool hasType(MlirValue value, MlirType type) {
  return mlirTypeEqual(mlirValueGetType(value), type);
}

/// An existing cast is used before a new one is made, so that a second run changes nothing.
static MlirValue valueAs(const Rewriter *rewriter, int value, MlirType type, MlirOperation user) {
  MlirValue best = rewriter->best[value], original = rewriter->body->values[value];
  if (hasType(best, type))
    return best;
  if (!rewriter->isReplaced[value] && hasType(original, type))
    return original;
  MlirOperation parent = mlirOperationGetParentOperation(user);
  return emitBefore(opIs(parent, "scf.forall.in_parallel") ? parent : user, "tensor.cast", 1, &best,
                    type, NULL);
}

/// Whether `type` leaves an extent of the value's type dynamic.
static bool hidesExtent(MlirType type, MlirValue value) {
  Shape wide = tensorShape(type), exact = tensorShape(mlirValueGetType(value));
  for (int d = 0; wide.rank == exact.rank && d < wide.rank; ++d)
    if (wide.extents[d] == UNKNOWN && exact.extents[d] != UNKNOWN)
      return true;
  return false;
}

/// For a loop that absorbs casts, and would then cut a growing tensor down to its first size.
static MlirValue initialValueAs(const Rewriter *rewriter, int value, MlirType type,
                                MlirOperation loop) {
  MlirValue best = rewriter->best[value];
  if (!hidesExtent(type, best))
    return valueAs(rewriter, value, type, loop);
  // A second run finds the reshape that the first one made.
  if (!mlirValueEqual(best, rewriter->body->values[value]) || !valueHasOneUse(best) ||
      !opIs(definingOp(best), "tensor.reshape"))
    return emitOpaqueCast(loop, best, type);
  mlirValueSetType(best, type);
  return best;
}

static void replaceValue(Rewriter *rewriter, int value, MlirValue replacement) {
  rewriter->best[value] = replacement;
  rewriter->isReplaced[value] = true;
}

/// Setting an operand reorders the uses of its value even where it stays the same.
static void setOperand(MlirOperation op, int index, MlirValue value) {
  if (!mlirValueEqual(mlirOperationGetOperand(op, index), value))
    mlirOperationSetOperand(op, index, value);
}

static void retypeValues(const Rewriter *rewriter, const Step *step) {
  for (int value = step->firstValue; value < step->firstValue + step->numValues; ++value)
    mlirValueSetType(rewriter->body->values[value], rewriter->instance->facts[value].type);
}

/// Stock lowering needs the sizes of a static TOSA slice spelled out, and not left to -1.
static void spellOutTosaSizes(const Rewriter *rewriter, const Step *step) {
  int operand = step->numOperands - 1;
  Fact sizes = rewriter->instance->facts[rewriter->body->operands[step->firstOperand + operand]];
  Shape shape = tensorShape(resultType(step->op, 0));
  Integers items;
  if (mlirAttributeIsNull(sizes.value) || !factIntegers(&sizes, &items) ||
      items.count != shape.rank)
    return;
  MlirAttribute before = sizes.value;
  for (int d = 0; d < shape.rank; ++d)
    if (items.items[d] == -1)
      items.items[d] = shape.extents[d];
  factSetIntegers(&sizes, &items);
  if (mlirAttributeEqual(sizes.value, before))
    return;
  MlirOperation constant = factMaterialize(&sizes, mlirOperationGetLocation(step->op));
  setOperand(step->op, operand, mlirOperationGetResult(insertBefore(step->op, constant), 0));
}

static void retype(const Rewriter *rewriter, const Step *step) {
  const Body *body = rewriter->body;
  const SizeOperands *sizes = step->rule->sizes;
  retypeValues(rewriter, step);
  if (sizes)
    dropStaticSizes(step->op, sizes,
                    body->declared[sizes->describesOperand ? body->operands[step->firstOperand]
                                                           : step->firstValue]);
  if (step->rule->isConcat)
    dropEmptyOperands(step->op);
  if (opIs(step->op, "tosa.slice") || opIs(step->op, "tosa.reshape"))
    spellOutTosaSizes(rewriter, step);
}

static void replaceOp(Rewriter *rewriter, const Step *step) {
  MlirValue *operands = allocate((size_t)step->numOperands, sizeof *operands);
  for (int i = 0; i < step->numOperands; ++i)
    operands[i] = rewriter->best[rewriter->body->operands[step->firstOperand + i]];
  MlirType type = rewriter->instance->facts[step->firstValue].type;
  replaceValue(rewriter, step->firstValue, emitReplacement(step->op, step->rule, operands, type));
  free(operands);
}

static void redirectCall(const Step *step, const Instance *callee) {
  MlirAttribute name =
      mlirFlatSymbolRefAttrGet(mlirOperationGetContext(step->op), symbolName(callee->op));
  mlirOperationSetInherentAttributeByName(step->op, ref("callee"), name);
  MlirType signature = functionSignature(callee->op);
  for (int i = 0; i < step->numValues; ++i)
    mlirValueSetType(mlirOperationGetResult(step->op, i), mlirFunctionTypeGetResult(signature, i));
}

static void rewriteOperands(Rewriter *rewriter, const Step *step, const Decision *decision) {
  const int *operands = rewriter->body->operands + step->firstOperand;
  if (decision->action == ACTION_CAST) {
    MlirValue source = rewriter->best[operands[0]];
    setOperand(step->op, 0, source);
    if (hasType(source, rewriter->instance->facts[step->firstValue].type))
      rewriter->best[step->firstValue] = source;
    return;
  }
  bool absorbsCasts = step->rule->flow && step->rule->flow->absorbsCasts;
  for (int i = 0; i < step->numOperands; ++i) {
    // A parallel insertion must write to its loop's own argument.
    bool isLoopArgument = i == 1 && opIs(step->op, "tensor.parallel_insert_slice");
    MlirType type = rewriter->instance->wanted[step->firstOperand + i];
    if (!isLoopArgument)
      setOperand(step->op, i,
                 (absorbsCasts ? initialValueAs : valueAs)(rewriter, operands[i], type, step->op));
  }
}

static void rewriteOp(Rewriter *rewriter, const Step *step, const StepState *state) {
  const Decision *decision = &state->decision;
  const PrerunOpDescriptor *descriptor = prerunOpDescriptorLookup(opName(step->op));
  if (!opIsUsed(step->op) || (descriptor && descriptor->failure))
    hmput(rewriter->spared, step->op.ptr, true);
  bool isDoomed = decision->action >= ACTION_FORWARD;
  if (isDoomed)
    arrput(rewriter->doomed, step->op);
  else
    rewriteOperands(rewriter, step, decision);
  if (decision->action == ACTION_RETYPE)
    retype(rewriter, step);
  if (decision->action == ACTION_REPLACE)
    replaceOp(rewriter, step);
  for (int i = 0; decision->action == ACTION_FORWARD && i < step->numValues; ++i) {
    int source = rewriter->body->operands[step->firstOperand + decision->choice + i];
    replaceValue(rewriter, step->firstValue + i, rewriter->best[source]);
  }
  if (state->callee)
    redirectCall(step, calledVersion(state));
  for (int value = step->firstValue; value < step->firstValue + step->numValues; ++value) {
    const Fact *fact = &rewriter->instance->facts[value];
    if (!becomesConstant(step, fact) || !valueIsUsed(rewriter->body->values[value]))
      continue;
    MlirOperation constant = factMaterialize(fact, mlirOperationGetLocation(step->op));
    replaceValue(rewriter, value, mlirOperationGetResult(insertBefore(step->op, constant), 0));
    markNewConstant(mlirOperationGetResult(constant, 0));
  }
}

static void inlineRegion(Rewriter *rewriter, const Step *step, int region) {
  MlirBlock block = opBlock(step->op, region);
  if (mlirBlockIsNull(block))
    return;
  MlirOperation yield = mlirBlockGetTerminator(block);
  for (int i = 0; i < step->numValues; ++i)
    if (!rewriter->isReplaced[step->firstValue + i])
      replaceValue(rewriter, step->firstValue + i, mlirOperationGetOperand(yield, i));
  while (!mlirOperationEqual(mlirBlockGetFirstOperation(block), yield))
    mlirOperationMoveBefore(mlirBlockGetFirstOperation(block), step->op);
}

/// Users go before their sources, so one sweep takes a whole chain.
static void removeDeadOps(Rewriter *rewriter, MlirOperation function) {
  for (size_t i = arrlenu(rewriter->doomed); i-- > 0;)
    mlirOperationDestroy(rewriter->doomed[i]);
  MlirOperation *ops = collectOps(function, NULL);
  for (size_t i = arrlenu(ops); i-- > 0;)
    if (mlirOperationGetNumResults(ops[i]) && !opIsUsed(ops[i]) &&
        hmgeti(rewriter->spared, ops[i].ptr) < 0 && bridgeOpIsRemovable(ops[i]))
      mlirOperationDestroy(ops[i]);
  arrfree(ops);
}

static void setSignature(const Instance *version) {
  int numArguments = version->function->body.steps[0].numValues;
  MlirType *types = allocate((size_t)numArguments + (size_t)version->numResults, sizeof *types);
  for (int i = 0; i < numArguments; ++i)
    types[i] = version->facts[i].type;
  for (int i = 0; i < version->numResults; ++i)
    types[numArguments + i] = returnedType(version, i);
  MlirType signature = mlirFunctionTypeGet(mlirOperationGetContext(version->op), numArguments,
                                           types, version->numResults, types + numArguments);
  mlirOperationSetInherentAttributeByName(version->op, ref("function_type"),
                                          mlirTypeAttrGet(signature));
  free(types);
}

void rewriteFunction(const Instance *version, const Body *body) {
  size_t numValues = arrlenu(body->values);
  Rewriter rewriter = {version, body, .best = allocate(numValues, sizeof(MlirValue)),
                       .isReplaced = allocate(numValues, sizeof(bool))};
  for (size_t i = 0; i < numValues; ++i)
    rewriter.best[i] = body->values[i];
  FOR_EACH_LIVE_STEP (position, version) {
    const Step *step = &body->steps[position];
    if (step->kind == STEP_OP)
      rewriteOp(&rewriter, step, &version->states[position]);
    else if (step->kind == STEP_BLOCK)
      retypeValues(&rewriter, step);
    else if (version->states[step->parent].decision.action == ACTION_INLINE)
      inlineRegion(&rewriter, &body->steps[step->parent],
                   version->states[step->parent].decision.choice);
  }
  removeDeadOps(&rewriter, version->op);
  setSignature(version);
  free(rewriter.best);
  free(rewriter.isReplaced);
  arrfree(rewriter.doomed);
  hmfree(rewriter.spared);
}
