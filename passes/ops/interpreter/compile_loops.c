// Runs a loop op as one nest.

#include "mlir-c/AffineExpr.h"
#include "passes/ops/interpreter/loop_outputs.h"

typedef struct {
  /// One per dimension.
  Subscript subscripts[PRERUN_MAX_RANK];
  bool isLinear;
} OperandPlan;

/// Adds `factor` times the expression. False if that is not linear in the loops.
static bool addLinear(MlirAffineExpr expression, int64_t factor, Subscript *sum) {
  if (mlirAffineExprIsADim(expression)) {
    int64_t *step = &sum->steps[mlirAffineDimExprGetPosition(expression)];
    return !__builtin_add_overflow(*step, factor, step);
  }
  if (mlirAffineExprIsAConstant(expression))
    return !__builtin_mul_overflow(factor, mlirAffineConstantExprGetValue(expression), &factor) &&
           !__builtin_add_overflow(sum->origin, factor, &sum->origin);
  if (!mlirAffineExprIsAAdd(expression) && !mlirAffineExprIsAMul(expression))
    return false;
  MlirAffineExpr left = mlirAffineBinaryOpExprGetLHS(expression);
  MlirAffineExpr right = mlirAffineBinaryOpExprGetRHS(expression);
  if (mlirAffineExprIsAAdd(expression))
    return addLinear(left, factor, sum) && addLinear(right, factor, sum);
  return mlirAffineExprIsAConstant(right) &&
         !__builtin_mul_overflow(factor, mlirAffineConstantExprGetValue(right), &factor) &&
         addLinear(left, factor, sum);
}

static void planOperand(const LoopOperand *operand, OperandPlan *plan) {
  plan->isLinear = true;
  memset(plan->subscripts, 0, (size_t)operand->value->shape.rank * sizeof(Subscript));
  for (int d = 0; d < operand->value->shape.rank; ++d)
    plan->isLinear &= addLinear(mlirAffineMapGetResult(operand->map, d), 1, &plan->subscripts[d]);
}

static Register loadOperand(Nest *nest, const LoopOperand *operand, const OperandPlan *plan) {
  if (plan->isLinear)
    return nestLoad(nest, operand->value, plan->subscripts);
  Register indices[PRERUN_MAX_RANK];
  emitMap(nest, operand->map, indices);
  return nestExtract(nest, operand->value, indices);
}

typedef struct {
  OperandPlan *plans;
  OutputPlan *outputs;
  NestResult *results;
  /// Per argument of the body, and per result.
  Scalar *arguments, *yielded;
  Register *initial;
  AxisSet sequentialLoops;
} LoopCompilation;

/// The loops that some output ignores are the steps of a reduction. Each output must be indexed by
/// all of those loops or by none, and by all the others.
static Status planOutputs(const Loops *loops, LoopCompilation *compilation) {
  AxisSet all = 0;
  for (int loop = 0; loop < loops->loops.rank; ++loop)
    all |= loops->loops.extents[loop] > 1 ? 1U << loop : 0;
  for (int i = 0; i < loops->numResults; ++i) {
    const OperandPlan *plan = &compilation->plans[loops->numInputs + i];
    OutputPlan *output = &compilation->outputs[i];
    TRY(planOutput(loops, &loops->operands[loops->numInputs + i],
                   plan->isLinear ? plan->subscripts : NULL, output));
    compilation->results[i] = output->part;
    AxisSet ignored = all & ~output->loops;
    if (ignored && compilation->sequentialLoops && ignored != compilation->sequentialLoops)
      return STATUS_RETRY;
    compilation->sequentialLoops |= ignored;
  }
  return STATUS_OK;
}

static Status admitOperands(const Loops *loops, Nest *nest, LoopCompilation *compilation) {
  for (int i = 0; i < loops->numInputs + loops->numResults; ++i)
    planOperand(&loops->operands[i], &compilation->plans[i]);
  TRY(planOutputs(loops, compilation));
  for (int i = 0; i < loops->numInputs + loops->numResults; ++i) {
    const LoopOperand *operand = &loops->operands[i];
    if (mlirValueIsNull(operand->argument))
      continue;
    // A reduction runs now. If another op will read its input too, a costly one is kept for that.
    if (compilation->sequentialLoops && operand->hasOtherUsers)
      valueExpectReader(operand->value);
    if (!valueRequireInitialised(nest->builder.engine, operand->value) ||
        (compilation->plans[i].isLinear &&
         !nestAdmit(nest, operand->value, compilation->plans[i].subscripts, i >= loops->numInputs)))
      return loops->evaluator->engine.status;
  }
  return STATUS_OK;
}

static bool loadArguments(const Loops *loops, Nest *nest, LoopCompilation *compilation) {
  for (int i = 0; i < loops->numInputs + loops->numResults; ++i) {
    const LoopOperand *operand = &loops->operands[i];
    int size = operand->value->size, result = i - loops->numInputs;
    Register element = mlirValueIsNull(operand->argument)
                           ? emitConstant(&nest->builder, size, 0)
                           : loadOperand(nest, operand, &compilation->plans[i]);
    if (element == NO_REGISTER)
      return false;
    bool isCarried =
        result >= 0 && compilation->sequentialLoops & ~compilation->outputs[result].loops;
    if (result >= 0)
      compilation->initial[result] = isCarried ? element : NO_REGISTER;
    if (isCarried)
      element = nestCarry(nest, result, size);
    compilation->arguments[i] = definedScalar(element);
  }
  for (int loop = 0; loops->takesCounters && loop < loops->loops.rank; ++loop)
    compilation->arguments[loop] = definedScalar(nestIndex(nest, loop));
  return true;
}

static Status compileInto(const Loops *loops, Nest *nest, LoopCompilation *compilation,
                          Value **values) {
  TRY(admitOperands(loops, nest, compilation));
  if (!loadArguments(loops, nest, compilation))
    return loops->evaluator->engine.status;
  TRY(compileBlock(loops->evaluator, nest, mlirRegionGetFirstBlock(loops->body),
                   compilation->arguments, compilation->yielded));
  for (int i = 0; i < loops->numResults; ++i)
    compilation->results[i].element = useScalar(&nest->builder, compilation->yielded[i]);
  if (compilation->sequentialLoops &&
      !nestReduce(nest, compilation->sequentialLoops, compilation->initial, compilation->results,
                  loops->numResults))
    return loops->evaluator->engine.status;
  Engine *engine = nest->builder.engine;
  // A part that goes into a larger tensor is read before it is stored.
  for (int i = 0; i < loops->numResults; ++i)
    nest->mayDeferChecks &=
        isWholeOutput(&loops->operands[loops->numInputs + i], &compilation->outputs[i]);
  bool isPlaced = nestFinish(nest, compilation->results, loops->numResults, values);
  for (int i = 0; isPlaced && i < loops->numResults; ++i)
    isPlaced = (values[i] = placeOutput(engine, &loops->operands[loops->numInputs + i],
                                        &compilation->outputs[i], values[i])) != NULL;
  return engineStatus(engine, isPlaced);
}

Status compileLoops(const Loops *loops, Value **results) {
  if (loops->numResults > UINT8_MAX)
    return STATUS_RETRY;
  size_t numResults = (size_t)loops->numResults;
  size_t numOperands = (size_t)loops->numInputs + numResults;
  LoopCompilation compilation = {.plans = allocateUninitialised(numOperands * sizeof(OperandPlan)),
                                 .outputs = allocate(numResults, sizeof(OutputPlan)),
                                 .results = allocate(numResults, sizeof(NestResult)),
                                 .arguments =
                                     allocate(numOperands + PRERUN_MAX_RANK, sizeof(Scalar)),
                                 .yielded = allocate(numResults, sizeof(Scalar)),
                                 .initial = allocate(numResults, sizeof(Register))};
  Nest nest;
  nestInit(&nest, &loops->evaluator->engine, &loops->loops);
  nest.mayDeferChecks = loops->mayDeferChecks;
  Status status = compileInto(loops, &nest, &compilation, results);
  nestDestroy(&nest);

  for (size_t i = 0; i < numResults; ++i)
    valueRelease(compilation.outputs[i].positions);
  free(compilation.outputs);
  free(compilation.plans);
  free(compilation.results);
  free(compilation.arguments);
  free(compilation.yielded);
  free(compilation.initial);
  return status;
}
