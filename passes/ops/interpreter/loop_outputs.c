#include "passes/ops/interpreter/loop_outputs.h"

#include "mlir-c/AffineExpr.h"
#include "passes/eval/lazy/scatter.h"

void emitMap(Nest *nest, MlirAffineMap map, Register *indices) {
  Register counters[PRERUN_MAX_RANK];
  for (int loop = 0; loop < nest->loops.rank; ++loop)
    counters[loop] = nestIndex(nest, loop);
  for (intptr_t d = 0; d < mlirAffineMapGetNumResults(map); ++d)
    indices[d] = emitAffineExpression(&nest->builder, mlirAffineMapGetResult(map, d),
                                      HELD_INDEX_BITS, counters, NULL);
}

static void addLoop(const Shape *loops, int loop, OutputPlan *plan) {
  plan->loops |= 1U << loop;
  plan->part.loopOfDimension[plan->part.shape.rank] = loop;
  plan->part.shape.extents[plan->part.shape.rank++] = loops->extents[loop];
}

/// Adds the loops of one dimension, which must count through it at one pace as the digits of a
/// number do. False if they do not, or if another dimension has one of them.
static bool planDimension(const Shape *loops, const Subscript *subscript, int d, OutputPlan *plan) {
  int64_t step = 0, count = 1;
  for (AxisSet seen = 0;;) {
    int next = -1;
    for (int loop = 0; loop < loops->rank; ++loop)
      if (subscript->steps[loop] && loops->extents[loop] > 1 && !(seen >> loop & 1) &&
          (next < 0 || llabs(subscript->steps[loop]) > llabs(subscript->steps[next])))
        next = loop;
    if (next < 0)
      break;
    if (plan->loops >> next & 1 || (seen && step != subscript->steps[next] * loops->extents[next]))
      return false;
    seen |= 1U << next;
    step = subscript->steps[next];
    count *= loops->extents[next];
    addLoop(loops, next, plan);
  }
  plan->slice.offsets[d] = subscript->origin;
  plan->slice.steps[d] = step ? step : 1;
  plan->slice.shape.extents[d] = count;
  return true;
}

static AxisSet loopsIn(MlirAffineExpr expression) {
  if (mlirAffineExprIsADim(expression))
    return 1U << mlirAffineDimExprGetPosition(expression);
  return mlirAffineExprIsABinary(expression) ? loopsIn(mlirAffineBinaryOpExprGetLHS(expression)) |
                                                   loopsIn(mlirAffineBinaryOpExprGetRHS(expression))
                                             : 0;
}

static Status planScatter(const Loops *loops, const LoopOperand *output, OutputPlan *plan) {
  Engine *engine = &loops->evaluator->engine;
  const Shape *shape = &output->value->shape;
  *plan = (OutputPlan){0};
  AxisSet used = 0;
  for (int d = 0; d < shape->rank; ++d)
    used |= loopsIn(mlirAffineMapGetResult(output->map, d));
  Shape own = loops->loops;
  for (int loop = 0; loop < own.rank; ++loop)
    if (used >> loop & 1 && own.extents[loop] > 1)
      addLoop(&own, loop, plan);
    else
      own.extents[loop] = 1;
  Nest nest;
  nestInit(&nest, engine, &own);
  Register indices[PRERUN_MAX_RANK];
  emitMap(&nest, output->map, indices);
  plan->positions = nestFinishOne(&nest, emitPosition(&nest.builder, shape, indices));
  if (!plan->positions)
    return engine->status;
  plan->areDistinct = requireDistinct(engine, plan->positions, shapeElements(shape));
  if (plan->areDistinct)
    return STATUS_OK;
  if (engine->status.reason != REASON_POISON)
    return engine->status;
  return mlirValueIsNull(output->argument) ? STATUS_OK : STATUS_RETRY;
}

Status planOutput(const Loops *loops, const LoopOperand *output, const Subscript *subscripts,
                  OutputPlan *plan) {
  const Shape *shape = &output->value->shape;
  *plan = (OutputPlan){.slice.shape.rank = shape->rank};
  bool isSlice = subscripts;
  for (int d = 0; isSlice && d < shape->rank; ++d) {
    if (!staysInside(subscripts[d].origin, subscripts[d].steps, loops->loops.extents,
                     loops->loops.rank, shape->extents[d]))
      return staysFor(REASON_OUT_OF_RANGE);
    isSlice = planDimension(&loops->loops, &subscripts[d], d, plan);
  }
  // The interpreter can tell whether the elements that are read are initialised.
  if (output->value->initialised && !mlirValueIsNull(output->argument) &&
      !(isSlice && shapesAreEqual(&plan->slice.shape, shape)))
    return STATUS_RETRY;
  return isSlice ? STATUS_OK : planScatter(loops, output, plan);
}

bool isWholeOutput(const LoopOperand *output, const OutputPlan *plan) {
  bool isWhole = !plan->positions && shapesAreEqual(&plan->slice.shape, &output->value->shape);
  for (int d = 0; isWhole && d < plan->slice.shape.rank; ++d)
    isWhole = plan->slice.steps[d] == 1;
  return isWhole;
}

Value *placeOutput(Engine *engine, const LoopOperand *output, const OutputPlan *plan, Value *part) {
  if (isWholeOutput(output, plan))
    return reshapeAndRelease(part, &output->value->shape);
  Value *whole = plan->positions
                     ? valueScatter(engine, output->value, plan->positions, part, plan->areDistinct)
                     : valueRetain(output->value);
  if (!plan->positions)
    valueInsert(engine, &whole, part, &plan->slice);
  valueRelease(part);
  return whole;
}
