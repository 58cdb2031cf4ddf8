// Runs a loop op as one nest.

#include "mlir-c/AffineExpr.h"
#include "passes/ops/interpreter/loops.h"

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

/// False unless each dimension is all of a loop of its own, or a single element. `*used` gets
/// those loops that run more than once.
static bool planResult(const Shape *loops, const Value *first, const OperandPlan *plan,
                       NestResult *result, AxisSet *used) {
  result->shape = first->shape;
  *used = 0;
  for (int d = 0; d < first->shape.rank; ++d) {
    const Subscript *subscript = &plan->subscripts[d];
    int found = -1;
    for (int loop = 0; loop < loops->rank; ++loop) {
      if (!subscript->steps[loop] || loops->extents[loop] == 1)
        continue;
      if (found >= 0 || subscript->steps[loop] != 1 || *used >> loop & 1)
        return false;
      *used |= 1U << (found = loop);
    }
    result->loopOfDimension[d] = found;
    if (subscript->origin || first->shape.extents[d] != (found < 0 ? 1 : loops->extents[found]))
      return false;
  }
  return plan->isLinear;
}

static Register loadOperand(Nest *nest, const LoopOperand *operand, const OperandPlan *plan) {
  if (plan->isLinear)
    return nestLoad(nest, operand->value, plan->subscripts);
  Register counters[PRERUN_MAX_RANK], indices[PRERUN_MAX_RANK];
  for (int loop = 0; loop < nest->loops.rank; ++loop)
    counters[loop] = nestIndex(nest, loop);
  for (int d = 0; d < operand->value->shape.rank; ++d)
    indices[d] = emitAffineExpression(&nest->builder, mlirAffineMapGetResult(operand->map, d),
                                      HELD_INDEX_BITS, counters, NULL);
  return nestExtract(nest, operand->value, indices);
}

typedef struct {
  OperandPlan *plans;
  NestResult *results;
  /// Per argument of the body, and per result.
  Scalar *arguments, *yielded;
  Register *initial;
  AxisSet sequentialLoops;
} Scratch;

static Status admitOperands(const Loops *loops, Nest *nest, Scratch *scratch) {
  for (int i = 0; i < loops->numInputs + loops->numResults; ++i)
    planOperand(&loops->operands[i], &scratch->plans[i]);
  AxisSet parallel = 0, used;
  for (int i = 0; i < loops->numResults; ++i) {
    int operand = loops->numInputs + i;
    if (!planResult(&loops->loops, loops->operands[operand].value, &scratch->plans[operand],
                    &scratch->results[i], &used) ||
        (i && used != parallel))
      return STATUS_RETRY;
    parallel = used;
  }
  for (int loop = 0; loop < loops->loops.rank; ++loop)
    if (loops->loops.extents[loop] > 1 && !(parallel >> loop & 1))
      scratch->sequentialLoops |= 1U << loop;

  for (int i = 0; i < loops->numInputs + loops->numResults; ++i) {
    const LoopOperand *operand = &loops->operands[i];
    if (mlirValueIsNull(operand->argument))
      continue;
    if (!valueRequireInitialised(nest->builder.engine, operand->value) ||
        (scratch->plans[i].isLinear &&
         !nestAdmit(nest, operand->value, scratch->plans[i].subscripts, i >= loops->numInputs)))
      return loops->evaluator->engine.status;
  }
  return STATUS_OK;
}

static bool loadArguments(const Loops *loops, Nest *nest, Scratch *scratch) {
  for (int i = 0; i < loops->numInputs + loops->numResults; ++i) {
    const LoopOperand *operand = &loops->operands[i];
    int size = operand->value->size, result = i - loops->numInputs;
    Register element = mlirValueIsNull(operand->argument)
                           ? emitConstant(&nest->builder, size, 0)
                           : loadOperand(nest, operand, &scratch->plans[i]);
    if (element == NO_REGISTER)
      return false;
    if (result >= 0 && scratch->sequentialLoops) {
      scratch->initial[result] = element;
      element = emitAccess(&nest->builder, OP_CARRY, size, result, NO_REGISTER, NULL);
    }
    scratch->arguments[i] = definedScalar(element);
  }
  for (int loop = 0; loops->takesCounters && loop < loops->loops.rank; ++loop)
    scratch->arguments[loop] = definedScalar(nestIndex(nest, loop));
  return true;
}

static Status compileInto(const Loops *loops, Nest *nest, Scratch *scratch, Value **values) {
  TRY(admitOperands(loops, nest, scratch));
  if (!loadArguments(loops, nest, scratch))
    return loops->evaluator->engine.status;
  TRY(compileBlock(loops->evaluator, nest, mlirRegionGetFirstBlock(loops->body), scratch->arguments,
                   scratch->yielded));
  for (int i = 0; i < loops->numResults; ++i)
    scratch->results[i].element = useScalar(&nest->builder, scratch->yielded[i]);
  if (scratch->sequentialLoops && !nestReduce(nest, scratch->sequentialLoops, scratch->initial,
                                              scratch->results, loops->numResults))
    return loops->evaluator->engine.status;
  return engineStatus(&loops->evaluator->engine,
                      nestFinish(nest, scratch->results, loops->numResults, values));
}

Status compileLoops(const Loops *loops, Value **results) {
  if (loops->numResults > UINT8_MAX)
    return STATUS_RETRY;
  size_t numResults = (size_t)loops->numResults;
  size_t numOperands = (size_t)loops->numInputs + numResults;
  Scratch scratch = {.plans = allocateUninitialised(numOperands * sizeof(OperandPlan)),
                     .results = allocate(numResults, sizeof(NestResult)),
                     .arguments = allocate(numOperands + PRERUN_MAX_RANK, sizeof(Scalar)),
                     .yielded = allocate(numResults, sizeof(Scalar)),
                     .initial = allocate(numResults, sizeof(Register))};
  Nest nest;
  nestInit(&nest, &loops->evaluator->engine, &loops->loops);
  nest.mayDeferChecks = loops->mayDeferChecks;
  Status status = compileInto(loops, &nest, &scratch, results);
  nestDestroy(&nest);

  free(scratch.plans);
  free(scratch.results);
  free(scratch.arguments);
  free(scratch.yielded);
  free(scratch.initial);
  return status;
}
