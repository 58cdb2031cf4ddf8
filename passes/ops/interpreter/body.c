// Turns the scalar ops of a body into instructions.

#include "passes/ops/interpreter/body.h"

#include "passes/ops/interpreter/control_flow.h"
#include "passes/ops/interpreter/conversion.h"
#include "passes/ops/interpreter/converter.h"
#include "passes/ops/interpreter/loops.h"
#include "passes/ops/interpreter/scratch.h"

struct Body {
  Evaluator *evaluator;
  Nest *nest;
  struct {
    MlirValue key;
    Scalar value;
  } *scalars;
};

/// A tensor of rank 0 is held as its element. Some dialects have no other scalars.
static bool isScalarType(MlirType type) {
  bool hasOneElement = mlirTypeIsARankedTensor(type)
                           ? !mlirShapedTypeGetRank(type) &&
                                 mlirAttributeIsNull(mlirRankedTensorTypeGetEncoding(type))
                           : !mlirTypeIsAShaped(type);
  return hasOneElement && elementOf(type).kind != ELEMENT_NONE;
}

/// A value of the body, or a scalar that it captures.
static bool findScalar(Body *body, MlirValue key, Scalar *scalar) {
  ptrdiff_t found = hmgeti(body->scalars, key);
  const Value *captured = found < 0 ? evaluatorLookup(body->evaluator, key) : NULL;
  if (found >= 0)
    *scalar = body->scalars[found].value;
  else if (captured && isScalarType(mlirValueGetType(key)) && valueIsSplat(captured) &&
           !captured->initialised)
    *scalar = definedScalar(emitLane(&body->nest->builder, captured->size, captured->splat));
  else
    return false;
  return true;
}

static bool findOperands(Body *body, MlirOperation op, intptr_t first, Scalar *operands) {
  for (intptr_t i = first; i < mlirOperationGetNumOperands(op); ++i)
    if (!findScalar(body, mlirOperationGetOperand(op, i), &operands[i]))
      return false;
  return true;
}

static Status compileFunction(Evaluator *evaluator, Nest *nest, MlirOperation function,
                              const Scalar *operands, Scalar *results) {
  MlirBlock block = opBlock(function, 0);
  if (mlirBlockIsNull(block))
    return STATUS_RETRY;
  // Calls that fan out could otherwise make a program of any size.
  if (!engineCharge(&evaluator->engine, 1, 16L * WEIGHT_INTERPRETED))
    return evaluator->engine.status;
  Binding *callers = evaluator->bindings;
  evaluator->bindings = NULL;
  Status status = compileBlock(evaluator, nest, block, operands, results);
  hmfree(evaluator->bindings);
  evaluator->bindings = callers;
  return status;
}

/// As elementOf, but an index has the data layout's width, which must fit its lane.
static Element elementInLayout(MlirType type, int indexBits) {
  Element element = elementOf(type);
  if (element.storage == PRERUN_INDEX && indexBits > HELD_INDEX_BITS)
    element.kind = ELEMENT_NONE;
  else if (element.storage == PRERUN_INDEX)
    element.bits = (uint8_t)indexBits;
  return element;
}

/// `op` may have tensor types, which stand for their elements.
static bool emitScalarOp(Builder *builder, const ScalarRule *rule, MlirOperation op, int indexBits,
                         const Scalar *operands, Scalar *results) {
  intptr_t numOperands = mlirOperationGetNumOperands(op);
  intptr_t numResults = mlirOperationGetNumResults(op);
  ScalarOp scalar = {.builder = builder,
                     .op = op,
                     .opcode = (Opcode)rule->opcode,
                     .parameter = rule->parameter,
                     .indexBits = indexBits,
                     .operands = operands,
                     .in = {NO_REGISTER, NO_REGISTER, NO_REGISTER},
                     .poison = NO_REGISTER};
  for (intptr_t i = 0; i < numOperands; ++i) {
    addPoison(&scalar, operands[i].poison);
    if (i >= MAX_SCALAR_OPERANDS)
      continue;
    Element type = scalar.inType[i] = elementInLayout(operandType(op, i), indexBits);
    if (type.kind == ELEMENT_NONE)
      return engineFail(builder->engine, REASON_UNSUPPORTED_TYPE);
    scalar.in[i] = type.storage == PRERUN_INDEX ? maskInteger(builder, operands[i].value, type)
                                                : operands[i].value;
  }
  if (numResults)
    scalar.outType = elementInLayout(resultType(op, 0), indexBits);
  if (numResults && scalar.outType.kind == ELEMENT_NONE)
    return engineFail(builder->engine, REASON_UNSUPPORTED_TYPE);
  scalar.out[0] = numResults <= MAX_SCALAR_RESULTS ? rule->emit(&scalar) : NO_REGISTER;
  if (scalar.out[0] == NO_REGISTER)
    return engineFail(builder->engine, REASON_UNSUPPORTED_OP);
  for (intptr_t i = 0; i < numResults; ++i) {
    results[i] = (Scalar){scalar.out[i], scalar.poison};
    if (indexBits < HELD_INDEX_BITS && mlirTypeIsAIndex(elementTypeOf(resultType(op, i))))
      results[i].value = wrapIndex(builder, scalar.out[i], indexBits);
  }
  return true;
}

static Status compileLowered(Evaluator *evaluator, Nest *nest, MlirOperation op,
                             const Scalar *operands, Scalar *results) {
  MlirOperation converted = convertOp(evaluator, op, NULL);
  if (mlirOperationIsNull(converted))
    return evaluator->engine.status;
  Status status = compileFunction(evaluator, nest, converted, operands, results);
  if (isOk(status) && opRowOf(op)->lowering->checkElements)
    opRowOf(op)->lowering->checkElements(&nest->builder, op, operands, results);
  return status;
}

Status compileScalarOp(Evaluator *evaluator, Nest *nest, MlirOperation op, const Scalar *operands,
                       Scalar *results) {
  const OpRow *row = opRowOf(op);
  if (row->scalar.emit)
    return engineStatus(&evaluator->engine, emitScalarOp(&nest->builder, &row->scalar, op,
                                                         evaluator->indexBits, operands, results));
  if (row->rule.run == runElementwise)
    return compileLowered(evaluator, nest, op, operands, results);
  MlirOperation callee = runnableCallee(evaluator, op);
  if (mlirOperationIsNull(callee) || indexBitsAt(callee) != evaluator->indexBits)
    return STATUS_RETRY;
  // A call on constants is just run, which costs less, and may recurse.
  bool isUniform = true;
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); ++i)
    isUniform &= isConstant(&nest->builder, operands[i].value) && operands[i].poison == NO_REGISTER;
  if (isUniform)
    return STATUS_RETRY;
  return compileFunction(evaluator, nest, callee, operands, results);
}

static Status compileExtract(Body *body, MlirOperation op, Scalar *operands, Scalar *result) {
  if (findScalar(body, mlirOperationGetOperand(op, 0), result))
    return STATUS_OK;
  Value *tensor = evaluatorLookup(body->evaluator, mlirOperationGetOperand(op, 0));
  // The interpreter can tell whether the elements that are read are initialised.
  if (!tensor || tensor->initialised || !findOperands(body, op, 1, operands))
    return STATUS_RETRY;
  Builder *builder = &body->nest->builder;
  Register indices[PRERUN_MAX_RANK];
  for (int d = 0; d < tensor->shape.rank; ++d) {
    indices[d] = useScalar(builder, operands[d + 1]);
    // A lane that does not take this branch still reads, so it must read inside the tensor.
    if (builder->waiver)
      indices[d] = emitSelect(builder, *builder->waiver, emitConstant(builder, sizeof(int64_t), 0),
                              indices[d]);
  }
  *result = definedScalar(nestExtract(body->nest, tensor, indices));
  return engineStatus(&body->evaluator->engine, result->value != NO_REGISTER);
}

/// An op that gives the same at every point, such as a constant or a tensor.dim, is just run.
static Status runOnce(Body *body, MlirOperation op) {
  const Builder *builder = &body->nest->builder;
  if (mlirOperationGetNumRegions(op))
    return STATUS_RETRY;
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); ++i) {
    MlirValue operand = mlirOperationGetOperand(op, i);
    ptrdiff_t found = hmgeti(body->scalars, operand);
    if (found < 0)
      continue;
    Scalar scalar = body->scalars[found].value;
    if (!isConstant(builder, scalar.value) || scalar.poison != NO_REGISTER)
      return STATUS_RETRY;
    const Instruction *constant = instructionAt(builder, scalar.value);
    evaluatorBind(body->evaluator, operand,
                  valueOfSplat(&(Shape){0}, constant->size, constant->constant));
  }
  return engineStatus(&body->evaluator->engine, runOp(body->evaluator, op));
}

static Status compileOp(Body *body, MlirOperation op);

/// Gives the operands of the block's terminator.
static Status compileOps(Body *body, MlirBlock block, const Scalar *arguments, Scalar *results) {
  for (intptr_t i = 0; arguments && i < mlirBlockGetNumArguments(block); ++i) {
    MlirValue argument = mlirBlockGetArgument(block, i);
    hmput(body->scalars, argument, arguments[i]);
  }
  MlirOperation op = mlirBlockGetFirstOperation(block);
  for (MlirOperation next; !mlirOperationIsNull(next = mlirOperationGetNextInBlock(op)); op = next)
    TRY(compileOp(body, op));
  return findOperands(body, op, 0, results) ? STATUS_OK : STATUS_RETRY;
}

/// Waives the requirements where `isTaken` is 0 as well. `*isSkipped` lives as long as the waiver.
static void waiveUnless(Builder *builder, Register isTaken, Register *isSkipped) {
  *isSkipped = emitNot(builder, isTaken);
  bool isUniform = isConstant(builder, *isSkipped);
  if (isUniform && !constantBits(builder, *isSkipped))
    return;
  if (builder->waiver && !isUniform)
    *isSkipped = emitBinary(builder, OP_OR, *isSkipped, *builder->waiver);
  builder->waiver = isSkipped;
}

static Status endWaiver(Builder *builder, const Register *outer, Status status) {
  // What failed may lie where no point goes.
  bool isCertain = !builder->waiver || status.reason == REASON_WORK;
  builder->waiver = outer;
  return isOk(status) || isCertain ? status : STATUS_RETRY;
}

Status compileMaskedBlock(Body *body, MlirBlock block, Register isTaken, const Scalar *arguments,
                          Scalar *results) {
  Builder *builder = &body->nest->builder;
  const Register *outer = builder->waiver;
  Register isSkipped;
  waiveUnless(builder, isTaken, &isSkipped);
  return endWaiver(builder, outer, compileOps(body, block, arguments, results));
}

static Status compileWholeRegion(Body *body, MlirBlock entry, const Scalar *arguments,
                                 Scalar *results) {
  Evaluator *evaluator = body->evaluator;
  MlirRegion region = mlirBlockGetParentRegion(entry);
  BodyOp owner = {.body = body, evaluator, body->nest, &body->nest->builder};
  Status status = staysFor(REASON_LIMIT);
  if (++evaluator->depth <= MAX_DEPTH)
    status = mlirBlockIsNull(mlirBlockGetNextInRegion(entry))
                 ? compileOps(body, entry, arguments, results)
                 : compileBlocks(&owner, region, arguments, results);
  leaveRegion(evaluator, region);
  return status;
}

Status compileRegion(const BodyOp *op, intptr_t region, Register isTaken, const Scalar *arguments,
                     Scalar *results) {
  MlirBlock entry = opBlock(op->op, region);
  if (mlirBlockIsNull(entry))
    return STATUS_OK;
  const Register *outer = op->builder->waiver;
  Register isSkipped;
  waiveUnless(op->builder, isTaken, &isSkipped);
  return endWaiver(op->builder, outer, compileWholeRegion(op->body, entry, arguments, results));
}

Status compileBranch(BodyOp *op, Register holds) {
  Builder *builder = op->builder;
  if (isConstant(builder, holds))
    return compileRegion(op, !constantBits(builder, holds), emitConstant(builder, 1, 1), NULL,
                         op->results);
  Scalar *others = allocate((size_t)op->numResults, sizeof(Scalar));
  Status status = compileRegion(op, 0, holds, NULL, op->results);
  if (isOk(status))
    status = compileRegion(op, 1, emitNot(builder, holds), NULL, others);
  for (int i = 0; isOk(status) && i < op->numResults; ++i)
    op->results[i] = selectScalar(builder, definedScalar(holds), op->results[i], others[i]);
  free(others);
  return status;
}

/// A structured op on tensors of rank 0 is its body.
static Status compileStructured(Body *body, MlirOperation op, Scalar *operands, Scalar *results) {
  MlirBlock block = opBlock(op, 0);
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); ++i) {
    bool isRead =
        i < mlirBlockGetNumArguments(block) && valueIsUsed(mlirBlockGetArgument(block, i));
    if (!isScalarType(operandType(op, i)) ||
        (isRead && !findScalar(body, mlirOperationGetOperand(op, i), &operands[i])))
      return STATUS_RETRY;
  }
  return mlirOperationGetNumResults(op) ? compileWholeRegion(body, block, operands, results)
                                        : STATUS_RETRY;
}

/// An op of another dialect is the function that its converter made, unless its values need checks.
static Status compileConverted(Body *body, MlirOperation op, Scalar *results) {
  const Lowering *lowering = opRowOf(op)->lowering;
  if (opIsInlined(op) ||
      (lowering &&
       (lowering->isFaulty || (lowering->checkForm ? lowering->checkForm(op, true) != REASON_NONE
                                                   : lowering->checkResults != NULL))))
    return STATUS_RETRY;
  MlirValue *inputs;
  MlirOperation function = converterLookup(op, &inputs).function;
  Scalar *arguments = allocate(arrlenu(inputs), sizeof(Scalar));
  bool isReady = function.ptr && indexBitsAt(function) == body->evaluator->indexBits;
  for (ptrdiff_t i = 0; isReady && i < arrlen(inputs); ++i)
    isReady = findScalar(body, inputs[i], &arguments[i]);
  Status status = isReady
                      ? compileFunction(body->evaluator, body->nest, function, arguments, results)
                      : STATUS_RETRY;
  free(arguments);
  arrfree(inputs);
  return status;
}

static Status compileOp(Body *body, MlirOperation op) {
  intptr_t numOperands = mlirOperationGetNumOperands(op);
  intptr_t numResults = mlirOperationGetNumResults(op);
  Scalar *operands = allocate((size_t)(numOperands + numResults + 1), sizeof(Scalar));
  Scalar *results = operands + numOperands;
  bool givesScalars = true;
  for (intptr_t i = 0; i < numResults; ++i)
    givesScalars &= isScalarType(resultType(op, i));

  Status status = STATUS_RETRY;
  if (opHas(op, TRAIT_LOOP_INDEX)) {
    int loop = (int)mlirIntegerAttrGetValueInt(opAttribute(op, "dim"));
    *results = definedScalar(nestIndex(body->nest, loop));
    status = STATUS_OK;
  } else if (opHas(op, TRAIT_GIVES_ELEMENT)) {
    status = compileExtract(body, op, operands, results);
  } else if (givesScalars && opRowOf(op)->rule.run == runStructured) {
    status = compileStructured(body, op, operands, results);
  } else if (givesScalars && opRowOf(op)->converter && opRowOf(op)->rule.run == runConverted) {
    status = compileConverted(body, op, results);
  } else if (givesScalars && findOperands(body, op, 0, operands)) {
    BodyOp own = {body,   body->evaluator,  body->nest,      &body->nest->builder,
                  op,     (int)numOperands, (int)numResults, operands,
                  results};
    status = opRowOf(op)->compile
                 ? opRowOf(op)->compile(&own)
                 : compileScalarOp(body->evaluator, body->nest, op, operands, results);
  }
  for (intptr_t i = 0; i < numResults; ++i) {
    MlirValue result = mlirOperationGetResult(op, i);
    // In a loop, an earlier trip may have left a register here.
    if (isOk(status))
      hmput(body->scalars, result, results[i]);
    else
      (void)hmdel(body->scalars, result);
  }
  free(operands);
  return status.code == CODE_RETRY ? runOnce(body, op) : status;
}

Status compileBlock(Evaluator *evaluator, Nest *nest, MlirBlock block, const Scalar *arguments,
                    Scalar *results) {
  Body body = {evaluator, nest, NULL};
  Status status = compileWholeRegion(&body, block, arguments, results);
  hmfree(body.scalars);
  return status;
}
