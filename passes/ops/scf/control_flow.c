#include "passes/ops/scf/control_flow.h"

bool runSwitch(Call *call) {
  MlirAttribute cases = opAttribute(call->op, "cases");
  uint64_t mask = maskOfType(call, operandType(call->op, 0));
  intptr_t taken = 0;
  for (intptr_t i = 0; !taken && i < mlirDenseArrayGetNumElements(cases); ++i)
    if (!((uint64_t)(mlirDenseI64ArrayGetElement(cases, i) ^ operandInteger(call, 0)) & mask))
      taken = i + 1;
  return runRegion(call->evaluator, regionOf(call, taken), NULL, call->results);
}

bool runExecuteRegion(Call *call) {
  return runRegion(call->evaluator, regionOf(call, 0), NULL, call->results);
}

bool runFor(Call *call) {
  return runCountedLoop(call, (Range){operandInteger(call, 0), operandInteger(call, 1),
                                      operandInteger(call, 2),
                                      !mlirAttributeIsNull(opAttribute(call->op, "unsignedCmp"))});
}

/// Applies the tensor.parallel_insert_slice ops of one trip to the results.
static bool insertInParallel(Call *loop, MlirOperation terminator, int numLoops) {
  FOR_EACH_OP (op, opBlock(terminator, 0)) {
    if (!opHas(op, TRAIT_UPDATES_LOOP))
      return engineFail(loop->engine, REASON_UNSUPPORTED_OP);
    Call call = beginCall(loop->evaluator, op);
    Value **result =
        &loop->results[mlirBlockArgumentGetArgNumber(mlirOperationGetOperand(op, 1)) - numLoops];
    Slice slice;
    bool isInserted = takeOperands(loop->evaluator, op, MOVES_ELEMENTS, call.operands) &&
                      readSlice(&call, 2, &slice) &&
                      valueInsert(loop->engine, result, call.operands[0], &slice);
    endCall(&call);
    if (!isInserted)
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
  freeValues(partials, loop->numResults);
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
  Forecast forecast = startForecast(call->engine, productOf(trips, numLoops));
  ++call->evaluator->repeats;
  do {
    for (int i = 0; i < numLoops; ++i)
      arguments[i] = counterAt(call, rangeOf(bounds, i), point[i]);
    MlirOperation last = enterRegion(call->evaluator, regionOf(call, 0), arguments);
    succeeded = !mlirOperationIsNull(last) && finishTrip(call, last, numLoops) &&
                foreseeTrips(call->engine, &forecast);
    leaveRegion(call->evaluator, regionOf(call, 0));
    releaseValues(arguments, numLoops);
  } while (succeeded && nextPoint(point, trips, numLoops));
  --call->evaluator->repeats;
  free(arguments);
  return succeeded;
}

bool runForall(Call *call) {
  Bounds bounds;
  int next = 0;
  return (bounds.numLoops = readMixedList(call, "staticLowerBound", &next, bounds.lower)) >= 0 &&
         readMixedList(call, "staticUpperBound", &next, bounds.upper) >= 0 &&
         readMixedList(call, "staticStep", &next, bounds.step) >= 0 &&
         runParallelLoop(call, &bounds, insertInParallel);
}

bool runParallel(Call *call) {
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

Status compileIf(BodyOp *op) { return compileBranch(op, useScalar(op->builder, op->operands[0])); }

Status compileExecuteRegion(BodyOp *op) {
  return compileRegion(op, 0, emitConstant(op->builder, 1, 1), NULL, op->results);
}

Status compileSwitch(BodyOp *op) {
  Builder *builder = op->builder;
  MlirAttribute cases = opAttribute(op->op, "cases");
  intptr_t numCases = mlirDenseArrayGetNumElements(cases);
  if (op->evaluator->indexBits != HELD_INDEX_BITS)
    return STATUS_RETRY;
  Register selector = useScalar(builder, op->operands[0]), isDefault = emitConstant(builder, 1, 1);
  Register *isTaken = allocate((size_t)numCases, sizeof(Register));
  for (intptr_t i = 0; i < numCases; ++i) {
    isTaken[i] = emitCompareWith(builder, OP_COMPARE_UNSIGNED, EQUAL, selector,
                                 (uint64_t)mlirDenseI64ArrayGetElement(cases, i));
    isDefault = emitBoth(builder, isDefault, emitNot(builder, isTaken[i]));
  }
  Scalar *own = allocate((size_t)op->numResults, sizeof(Scalar));
  Status status = compileRegion(op, 0, isDefault, NULL, op->results);
  for (intptr_t i = 0; isOk(status) && i < numCases; ++i) {
    status = compileRegion(op, i + 1, isTaken[i], NULL, own);
    for (int r = 0; isOk(status) && r < op->numResults; ++r)
      op->results[r] = selectScalar(builder, definedScalar(isTaken[i]), own[r], op->results[r]);
  }
  free(own);
  free(isTaken);
  return status;
}

Status compileFor(BodyOp *op) {
  if (!mlirAttributeIsNull(opAttribute(op->op, "unsignedCmp")))
    return STATUS_RETRY;
  Register bounds[3];
  for (int i = 0; i < 3; ++i)
    bounds[i] = emitSigned64(op->builder, useScalar(op->builder, op->operands[i]),
                             elementOf(operandType(op->op, i)));
  return compileCountedLoop(op, bounds[0], bounds[1], bounds[2]);
}
