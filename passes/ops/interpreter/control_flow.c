#include "passes/ops/interpreter/control_flow.h"

#include "capi/core/functions.h"
#include "passes/ops/trip_count.h"

/// A condition is a scalar, or a tensor of one element.
static bool readCondition(Engine *engine, Value *condition, bool *holds) {
  if (shapeElements(&condition->shape) != 1)
    return engineFail(engine, REASON_OUT_OF_RANGE);
  if (!valueRequireInitialised(engine, condition))
    return false;
  *holds = valueInteger(condition, 1);
  return true;
}

bool runBranch(Call *call, bool takesFirst, Value *const *arguments) {
  MlirRegion taken = regionOf(call, !takesFirst);
  MlirBlock block = mlirRegionGetFirstBlock(taken);
  return mlirBlockIsNull(block) || runRegion(call->evaluator, taken, arguments, call->results);
}

bool runIf(Call *call) {
  bool holds = false;
  return readCondition(call->engine, call->operands[0], &holds) &&
         runBranch(call, holds, call->operands + 1);
}

uint64_t maskOfType(const Call *call, MlirType type) {
  int64_t bits = mlirTypeIsAIndex(type) ? minInt(call->evaluator->indexBits, HELD_INDEX_BITS)
                                        : elementOf(type).bits;
  return UINT64_MAX >> (64 - bits);
}

static bool runRepeatedly(Call *call, MlirRegion region, Value *const *arguments, Value **results) {
  ++call->evaluator->repeats;
  bool succeeded = runRegion(call->evaluator, region, arguments, results);
  --call->evaluator->repeats;
  return succeeded;
}

bool countTrips(Call *call, Range range, int64_t *trips) {
  Engine *engine = call->engine;
  MlirType counter = mlirValueGetType(mlirBlockGetArgument(opBlock(call->op, 0), 0));
  // Flipping the sign bit lets one unsigned comparison serve both kinds of loop.
  uint64_t mask = maskOfType(call, counter), sign = range.isUnsigned ? 0 : mask / 2 + 1;
  uint64_t lower = ((uint64_t)range.lower ^ sign) & mask, step = (uint64_t)range.step & mask;
  uint64_t upper = ((uint64_t)range.upper ^ sign) & mask;
  if (!step || step & sign)
    return engineFail(engine, REASON_OUT_OF_RANGE);
  uint64_t count = lower < upper ? (upper - lower - 1) / step + 1 : 0;
  *trips = count > INT64_MAX ? INT64_MAX : (int64_t)count;
  if (!engineCanAfford(engine, *trips))
    return engineFail(engine, REASON_WORK);
  // The lowering steps before it compares, so a counter that wraps around goes on.
  return !count || step <= mask - (lower + (count - 1) * step) ||
         engineFail(engine, REASON_FAULTY_CONVERSION);
}

Value *counterAt(const Call *call, Range range, int64_t trip) {
  MlirType type = mlirValueGetType(mlirBlockGetArgument(opBlock(call->op, 0), 0));
  uint64_t mask = maskOfType(call, type), sign = mlirTypeIsAIndex(type) ? mask / 2 + 1 : 0;
  uint64_t bits = (uint64_t)wrappingMultiplyAdd(range.lower, trip, range.step) & mask;
  return valueOfInteger(elementOf(type).size, (int64_t)((bits ^ sign) - sign));
}

Forecast startForecast(const Engine *engine, int64_t trips) {
  return (Forecast){.tripsLeft = trips, .workBefore = engine->workDone, .leastWork = -1};
}

bool foreseeTrips(Engine *engine, Forecast *forecast) {
  int64_t work = engine->workDone - forecast->workBefore;
  bool isFalling = forecast->leastWork < 0 || work < forecast->leastWork;
  forecast->workBefore = engine->workDone;
  --forecast->tripsLeft;
  if (isFalling)
    forecast->leastWork = work;
  return isFalling ||
         engineForeseeRepeats(engine, engine->workDone - forecast->leastWork, forecast->tripsLeft);
}

bool runCountedLoop(Call *call, Range range) {
  int64_t trips = 0;
  if (!countTrips(call, range, &trips))
    return false;

  Value **arguments = allocate((size_t)call->numResults + 1, sizeof(Value *));
  retainAll(call->results, call->operands + call->numOperands - call->numResults, call->numResults);
  bool succeeded = true;
  Forecast forecast = startForecast(call->engine, trips);
  for (int64_t trip = 0; succeeded && trip < trips; ++trip) {
    arguments[0] = counterAt(call, range, trip);
    moveAll(arguments + 1, call->results, call->numResults);
    succeeded = runRepeatedly(call, regionOf(call, 0), arguments, call->results) &&
                foreseeTrips(call->engine, &forecast);
    releaseValues(arguments, call->numResults + 1);
  }
  free(arguments);
  return succeeded;
}

bool runWhile(Call *call) {
  bool passesValues = call->row->parameter == CONDITION_PASSES_VALUES;
  Value **carried = allocate((size_t)call->numOperands, sizeof(Value *));
  Value **yielded = allocate((size_t)call->numResults + 1, sizeof(Value *));
  retainAll(carried, call->operands, call->numOperands);
  bool succeeded, goesOn = false;
  // A loop that counts up to a constant has the budget and the forecast of a counted loop.
  double trips = tripCountOf(call->op);
  bool isOpen = trips < 0;
  Forecast forecast = startForecast(call->engine, trips < 0x1p62 ? (int64_t)trips : INT64_MAX);
  call->engine->openLoops += isOpen;
  while ((succeeded = runRepeatedly(call, regionOf(call, 0), carried, yielded) &&
                      readCondition(call->engine, yielded[0], &goesOn))) {
    moveAll(call->results, passesValues ? yielded + 1 : carried, call->numResults);
    releaseValues(yielded, 1);
    releaseValues(carried, call->numOperands);
    succeeded = !goesOn || (runRepeatedly(call, regionOf(call, 1), call->results, carried) &&
                            (forecast.tripsLeft <= 0 || foreseeTrips(call->engine, &forecast)));
    if (!goesOn || !succeeded)
      break;
    releaseValues(call->results, call->numResults);
  }
  call->engine->openLoops -= isOpen;
  freeValues(carried, call->numOperands);
  freeValues(yielded, call->numResults + 1);
  return succeeded;
}

/// Whether `exit`, which leaves a function, gives the results of `call`.
static bool returnsTo(MlirOperation exit, MlirOperation call) {
  bool fits = mlirOperationGetNumOperands(exit) == mlirOperationGetNumResults(call);
  for (intptr_t i = 0; fits && i < mlirOperationGetNumResults(call); ++i)
    fits = mlirTypeEqual(operandType(exit, i), resultType(call, i));
  return fits;
}

MlirOperation runnableCallee(Evaluator *evaluator, MlirOperation op) {
  MlirOperation callee = calleeByRow(op, evaluator->symbols);
  if (mlirOperationIsNull(callee) || !functionHasBody(callee))
    return (MlirOperation){NULL};
  bool fits = true;
  FOR_EACH_BLOCK (block, mlirOperationGetRegion(callee, 0)) {
    MlirOperation last = mlirBlockGetTerminator(block);
    fits &=
        !mlirOperationIsNull(last) && (mlirOperationGetNumSuccessors(last) || returnsTo(last, op));
  }
  return fits ? callee : (MlirOperation){NULL};
}

bool runCallee(Call *call) {
  Evaluator *evaluator = call->evaluator;
  MlirOperation callee = runnableCallee(evaluator, call->op);
  if (mlirOperationIsNull(callee))
    return engineFail(call->engine, REASON_UNSUPPORTED_OP);
  // Each side would read the other's indices at its own width.
  if (indexBitsAt(callee) != evaluator->indexBits)
    return engineFail(call->engine, REASON_UNSPECIFIED);
  ++evaluator->repeats;
  bool succeeded = runFunction(evaluator, callee, call->operands, call->results);
  --evaluator->repeats;
  return succeeded;
}
