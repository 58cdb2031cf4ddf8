// Branches, loops and calls.

#include "capi/core/functions.h"
#include "mlir-c/IntegerSet.h"
#include "passes/ops/interpreter/rule.h"

static MlirRegion regionOf(const Call *call, intptr_t index) {
  return mlirOperationGetRegion(call->op, index);
}

/// TOSA's conditions are tensors of one element.
static bool readCondition(Engine *engine, Value *condition, bool *holds) {
  if (shapeElements(&condition->shape) != 1)
    return engineFail(engine, REASON_OUT_OF_RANGE);
  if (!valueRequireInitialised(engine, condition))
    return false;
  *holds = valueInteger(condition, 1);
  return true;
}

static bool runBranch(Call *call, bool takesFirst, Value *const *arguments) {
  MlirRegion taken = regionOf(call, !takesFirst);
  MlirBlock block = mlirRegionGetFirstBlock(taken);
  return mlirBlockIsNull(block) || runRegion(call->evaluator, taken, arguments, call->results);
}

static bool runIf(Call *call) {
  bool holds = false;
  return readCondition(call->engine, call->operands[0], &holds) &&
         runBranch(call, holds, call->operands + 1);
}

/// Evaluates `expression` on `count` operands from `first` on.
static bool applyToOperands(Call *call, MlirAffineExpr expression, intptr_t first, intptr_t count,
                            intptr_t numDimensions, int64_t *result) {
  int64_t *inputs = allocate((size_t)count, sizeof(int64_t));
  for (intptr_t i = 0; i < count; ++i)
    inputs[i] = operandInteger(call, (int)(first + i));
  bool succeeded =
      evaluateAffine(call->evaluator, expression, inputs, count, numDimensions, result);
  free(inputs);
  return succeeded;
}

static bool runAffineIf(Call *call) {
  MlirIntegerSet set = mlirIntegerSetAttrGetValue(opAttribute(call->op, "condition"));
  bool holds = true;
  for (intptr_t i = 0; i < mlirIntegerSetGetNumConstraints(set); ++i) {
    int64_t value;
    if (!applyToOperands(call, mlirIntegerSetGetConstraint(set, i), 0, call->numOperands,
                         mlirIntegerSetGetNumDims(set), &value))
      return false;
    holds &= mlirIntegerSetIsConstraintEq(set, i) ? value == 0 : value >= 0;
  }
  return runBranch(call, holds, NULL);
}

/// The bits of an integer or an index.
static int widthOf(const Call *call, MlirType type) {
  return mlirTypeIsAIndex(type) ? (int)minInt(call->evaluator->indexBits, HELD_INDEX_BITS)
                                : elementOf(type).bits;
}

static uint64_t maskOf(int bits) { return UINT64_MAX >> (64 - bits); }

static bool runSwitch(Call *call) {
  MlirAttribute cases = opAttribute(call->op, "cases");
  uint64_t mask = maskOf(widthOf(call, operandType(call->op, 0)));
  intptr_t taken = 0;
  for (intptr_t i = 0; !taken && i < mlirDenseArrayGetNumElements(cases); ++i)
    if (!((uint64_t)(mlirDenseI64ArrayGetElement(cases, i) ^ operandInteger(call, 0)) & mask))
      taken = i + 1;
  return runRegion(call->evaluator, regionOf(call, taken), NULL, call->results);
}

static bool runExecuteRegion(Call *call) {
  return runRegion(call->evaluator, regionOf(call, 0), NULL, call->results);
}

static bool runRepeatedly(Call *call, MlirRegion region, Value *const *arguments, Value **results) {
  ++call->evaluator->repeats;
  bool succeeded = runRegion(call->evaluator, region, arguments, results);
  --call->evaluator->repeats;
  return succeeded;
}

static void retainAll(Value **to, Value *const *from, intptr_t count) {
  for (intptr_t i = 0; i < count; ++i)
    to[i] = valueRetain(from[i]);
}

static void moveAll(Value **to, Value **from, intptr_t count) {
  for (intptr_t i = 0; i < count; ++i) {
    valueRelease(to[i]);
    to[i] = from[i];
    from[i] = NULL;
  }
}

/// The values of a loop's counter. They are sign-extended, even if the loop is unsigned.
typedef struct {
  int64_t lower, upper, step;
  bool isUnsigned;
} Range;

/// False for a step that is not positive, a counter that overflows, or a loop that the budget
/// cannot cover.
static bool countTrips(Call *call, Range range, int64_t *trips) {
  Engine *engine = call->engine;
  MlirType counter = mlirValueGetType(mlirBlockGetArgument(opBlock(call->op, 0), 0));
  // Flipping the sign bit lets one unsigned comparison serve both kinds of loop.
  uint64_t mask = maskOf(widthOf(call, counter)), sign = range.isUnsigned ? 0 : mask / 2 + 1;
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

/// The counter on one trip, in the form of its type's values.
static Value *counterAt(const Call *call, Range range, int64_t trip) {
  MlirType type = mlirValueGetType(mlirBlockGetArgument(opBlock(call->op, 0), 0));
  uint64_t mask = maskOf(widthOf(call, type)), sign = mlirTypeIsAIndex(type) ? mask / 2 + 1 : 0;
  uint64_t bits = (uint64_t)wrappingMultiplyAdd(range.lower, trip, range.step) & mask;
  return valueOfInteger(elementOf(type).size, (int64_t)((bits ^ sign) - sign));
}

/// The last operands are the results' first values.
static bool runCountedLoop(Call *call, Range range) {
  int64_t trips = 0;
  if (!countTrips(call, range, &trips))
    return false;

  Value **arguments = allocate((size_t)call->numResults + 1, sizeof(Value *));
  retainAll(call->results, call->operands + call->numOperands - call->numResults, call->numResults);
  bool succeeded = true;
  for (int64_t trip = 0; succeeded && trip < trips; ++trip) {
    arguments[0] = counterAt(call, range, trip);
    moveAll(arguments + 1, call->results, call->numResults);
    succeeded = runRepeatedly(call, regionOf(call, 0), arguments, call->results);
    releaseValues(arguments, call->numResults + 1);
  }
  free(arguments);
  return succeeded;
}

static bool runFor(Call *call) {
  return runCountedLoop(call, (Range){operandInteger(call, 0), operandInteger(call, 1),
                                      operandInteger(call, 2),
                                      !mlirAttributeIsNull(opAttribute(call->op, "unsignedCmp"))});
}

/// Combines the results of a bound's map, whose operands are at `*next`, which it advances.
static bool readAffineBound(Call *call, const char *attribute, intptr_t *next,
                            int64_t (*combine)(int64_t, int64_t), int64_t *bound) {
  MlirAffineMap map = mlirAffineMapAttrGetValue(opAttribute(call->op, attribute));
  for (intptr_t i = 0; i < mlirAffineMapGetNumResults(map); ++i) {
    int64_t value;
    if (!applyToOperands(call, mlirAffineMapGetResult(map, i), *next,
                         mlirAffineMapGetNumInputs(map), mlirAffineMapGetNumDims(map), &value))
      return false;
    *bound = combine(*bound, value);
  }
  *next += mlirAffineMapGetNumInputs(map);
  return true;
}

static bool runAffineFor(Call *call) {
  Range range = {INT64_MIN, INT64_MAX, mlirIntegerAttrGetValueInt(opAttribute(call->op, "step")),
                 false};
  intptr_t next = 0;
  return readAffineBound(call, "lowerBoundMap", &next, maxInt, &range.lower) &&
         readAffineBound(call, "upperBoundMap", &next, minInt, &range.upper) &&
         runCountedLoop(call, range);
}

/// scf's condition passes values on to the body; TOSA's body gets those that the condition got.
static bool runWhile(Call *call) {
  bool passesValues = opIs(call->op, "scf.while");
  Value **carried = allocate((size_t)call->numOperands, sizeof(Value *));
  Value **verdict = allocate((size_t)call->numResults + 1, sizeof(Value *));
  retainAll(carried, call->operands, call->numOperands);
  bool succeeded, goesOn = false;
  while ((succeeded = runRepeatedly(call, regionOf(call, 0), carried, verdict) &&
                      readCondition(call->engine, verdict[0], &goesOn))) {
    moveAll(call->results, passesValues ? verdict + 1 : carried, call->numResults);
    releaseValues(verdict, 1);
    releaseValues(carried, call->numOperands);
    succeeded = !goesOn || runRepeatedly(call, regionOf(call, 1), call->results, carried);
    if (!goesOn || !succeeded)
      break;
    releaseValues(call->results, call->numResults);
  }
  releaseValues(carried, call->numOperands);
  releaseValues(verdict, call->numResults + 1);
  free(carried);
  free(verdict);
  return succeeded;
}

/// Applies the tensor.parallel_insert_slice ops of one trip to the results.
static bool insertInParallel(Call *loop, MlirOperation terminator, int numLoops) {
  FOR_EACH_OP (op, opBlock(terminator, 0)) {
    if (!opIs(op, "tensor.parallel_insert_slice"))
      return engineFail(loop->engine, REASON_UNSUPPORTED_OP);
    Call call = {.engine = loop->engine, .op = op};
    call.numOperands = (int)mlirOperationGetNumOperands(op);
    call.operands = allocate((size_t)call.numOperands, sizeof(Value *));
    Value **result =
        &loop->results[mlirBlockArgumentGetArgNumber(mlirOperationGetOperand(op, 1)) - numLoops];
    Slice slice;
    Value *next = takeOperands(loop->evaluator, op, MOVES_ELEMENTS, call.operands) &&
                          readSlice(&call, 2, &slice)
                      ? valueInsert(loop->engine, *result, call.operands[0], &slice)
                      : NULL;
    releaseValues(call.operands, call.numOperands);
    free(call.operands);
    moveAll(result, &next, 1);
    if (!*result)
      return false;
  }
  return true;
}

/// Combines the operands of one trip's scf.reduce into the results.
static bool reduceInParallel(Call *loop, MlirOperation terminator,
                             __attribute__((unused)) int numLoops) {
  Value **partials = allocate((size_t)loop->numResults, sizeof(Value *));
  bool succeeded = takeOperands(loop->evaluator, terminator, MOVES_ELEMENTS, partials);
  for (int i = 0; succeeded && i < loop->numResults; ++i) {
    Value *combined = NULL;
    succeeded = runRegion(loop->evaluator, mlirOperationGetRegion(terminator, i),
                          (Value *[]){loop->results[i], partials[i]}, &combined);
    moveAll(&loop->results[i], &combined, 1);
  }
  releaseValues(partials, loop->numResults);
  free(partials);
  return succeeded;
}

typedef struct {
  int numLoops;
  int64_t lower[PRERUN_MAX_RANK], upper[PRERUN_MAX_RANK], step[PRERUN_MAX_RANK];
} Bounds;

static Range rangeOf(const Bounds *bounds, int loop) {
  return (Range){bounds->lower[loop], bounds->upper[loop], bounds->step[loop], false};
}

/// Runs the trips in order. The last operands are the results' first values.
static bool runParallelLoop(Call *call, const Bounds *bounds,
                            bool (*finishTrip)(Call *, MlirOperation, int)) {
  int numLoops = bounds->numLoops;
  int64_t trips[PRERUN_MAX_RANK], point[PRERUN_MAX_RANK] = {0};
  for (int i = 0; i < numLoops; ++i)
    if (!countTrips(call, rangeOf(bounds, i), &trips[i]))
      return false;
  Value **initial = call->operands + call->numOperands - call->numResults;
  retainAll(call->results, initial, call->numResults);
  if (!productOf(trips, numLoops))
    return true;

  Value **arguments = allocate((size_t)numLoops + (size_t)call->numResults, sizeof(Value *));
  memcpy(arguments + numLoops, initial, (size_t)call->numResults * sizeof(Value *));
  bool succeeded;
  ++call->evaluator->repeats;
  do {
    for (int i = 0; i < numLoops; ++i)
      arguments[i] = counterAt(call, rangeOf(bounds, i), point[i]);
    MlirOperation last = enterRegion(call->evaluator, regionOf(call, 0), arguments);
    succeeded = !mlirOperationIsNull(last) && finishTrip(call, last, numLoops);
    leaveRegion(call->evaluator, regionOf(call, 0));
    releaseValues(arguments, numLoops);
  } while (succeeded && nextPoint(point, trips, numLoops));
  --call->evaluator->repeats;
  free(arguments);
  return succeeded;
}

static bool runForall(Call *call) {
  Bounds bounds;
  int next = 0;
  return (bounds.numLoops = readMixedList(call, "staticLowerBound", &next, bounds.lower)) >= 0 &&
         readMixedList(call, "staticUpperBound", &next, bounds.upper) >= 0 &&
         readMixedList(call, "staticStep", &next, bounds.step) >= 0 &&
         runParallelLoop(call, &bounds, insertInParallel);
}

static bool runParallel(Call *call) {
  Bounds bounds = {.numLoops = (call->numOperands - call->numResults) / 3};
  if (bounds.numLoops > PRERUN_MAX_RANK)
    return engineFail(call->engine, REASON_LIMIT);
  for (int i = 0; i < bounds.numLoops; ++i) {
    bounds.lower[i] = operandInteger(call, i);
    bounds.upper[i] = operandInteger(call, bounds.numLoops + i);
    bounds.step[i] = operandInteger(call, 2 * bounds.numLoops + i);
  }
  return runParallelLoop(call, &bounds, reduceInParallel);
}

static bool runCallee(Call *call) {
  Evaluator *evaluator = call->evaluator;
  MlirOperation callee = calleeOf(call->op, evaluator->symbols);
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

static bool runLoopIndex(Call *call) {
  int64_t loop = mlirIntegerAttrGetValueInt(opAttribute(call->op, "dim"));
  return setResult(call, valueOfInteger(sizeof(int64_t), call->evaluator->point[loop]));
}

const Rule controlFlowRules[] = {
    {"scf.if", runIf, READS_ELEMENTS},
    {"scf.index_switch", runSwitch, READS_ELEMENTS},
    {"scf.execute_region", runExecuteRegion, READS_ELEMENTS},
    {"scf.for", runFor, MOVES_ELEMENTS},
    {"scf.while", runWhile, MOVES_ELEMENTS},
    {"scf.forall", runForall, MOVES_ELEMENTS},
    {"scf.parallel", runParallel, MOVES_ELEMENTS},
    {"affine.if", runAffineIf, READS_ELEMENTS},
    {"affine.for", runAffineFor, MOVES_ELEMENTS},
    {"tosa.cond_if", runIf, MOVES_ELEMENTS},
    {"tosa.while_loop", runWhile, MOVES_ELEMENTS},
    {"func.call", runCallee, MOVES_ELEMENTS},
    {"linalg.index", runLoopIndex, READS_ELEMENTS},
    {0},
};
