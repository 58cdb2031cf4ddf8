// Runs a loop op one point at a time.

#include "passes/ops/interpreter/control_flow.h"
#include "passes/ops/interpreter/loops.h"

/// Where `operand` is read or written at `point`.
static bool positionAt(const Loops *loops, const LoopOperand *operand, const int64_t *point,
                       int64_t *position) {
  for (int d = 0; d < operand->value->shape.rank; ++d)
    if (!evaluateAffine(loops->evaluator, mlirAffineMapGetResult(operand->map, d), point,
                        loops->loops.rank, loops->loops.rank, &position[d]))
      return false;
  return true;
}

static bool readArguments(const Loops *loops, const int64_t *point, Value *const *results,
                          Value **arguments) {
  for (int loop = 0; loops->takesCounters && loop < loops->loops.rank; ++loop)
    arguments[loop] = valueOfInteger(sizeof(int64_t), point[loop]);
  for (int i = 0; !loops->takesCounters && i < loops->numInputs + loops->numResults; ++i) {
    const LoopOperand *operand = &loops->operands[i];
    Value *source = i < loops->numInputs ? operand->value : results[i - loops->numInputs];
    int64_t position[PRERUN_MAX_RANK];
    if (mlirValueIsNull(operand->argument))
      arguments[i] = valueOfInteger(source->size, 0);
    else if (positionAt(loops, operand, point, position))
      arguments[i] = valueElement(&loops->evaluator->engine, source, position);
    if (!arguments[i])
      return false;
  }
  return true;
}

static bool writeResults(const Loops *loops, const int64_t *point, Value *const *elements,
                         Value **results) {
  for (int i = 0; i < loops->numResults; ++i) {
    int64_t position[PRERUN_MAX_RANK];
    if (!positionAt(loops, &loops->operands[loops->numInputs + i], point, position))
      return false;
    Slice slice = sliceOfPoint(results[i]->shape.rank, position);
    if (!valueInsert(&loops->evaluator->engine, &results[i], elements[i], &slice))
      return false;
  }
  return true;
}

bool interpretLoops(const Loops *loops, Value **results) {
  Evaluator *evaluator = loops->evaluator;

  for (int i = 0; i < loops->numResults; ++i)
    results[i] = valueRetain(loops->operands[loops->numInputs + i].value);
  int64_t points = shapeElements(&loops->loops);
  if (!points || !engineCharge(&evaluator->engine, points, WEIGHT_INTERPRETED))
    return !points;
  intptr_t numArguments =
      loops->takesCounters ? loops->loops.rank : loops->numInputs + loops->numResults;
  Value **arguments = allocate((size_t)(numArguments + loops->numResults), sizeof(Value *));
  Value **elements = arguments + numArguments;

  int64_t point[PRERUN_MAX_RANK] = {0};
  const int64_t *outerPoint = evaluator->point;
  evaluator->point = point;
  ++evaluator->repeats;
  bool succeeded;
  Forecast forecast = startForecast(&evaluator->engine, points);
  do {
    succeeded = readArguments(loops, point, results, arguments) &&
                runRegion(evaluator, loops->body, arguments, elements) &&
                writeResults(loops, point, elements, results) &&
                foreseeTrips(&evaluator->engine, &forecast);
    releaseValues(arguments, numArguments + loops->numResults);
  } while (succeeded && nextPoint(point, loops->loops.extents, loops->loops.rank));
  --evaluator->repeats;
  evaluator->point = outerPoint;
  free(arguments);
  return succeeded;
}
