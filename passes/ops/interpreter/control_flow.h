// Branches, loops and calls, as far as they are the same in every dialect.

#ifndef PRERUN_OPS_INTERPRETER_CONTROL_FLOW_H
#define PRERUN_OPS_INTERPRETER_CONTROL_FLOW_H

#include "passes/ops/interpreter/rule.h"

static inline MlirRegion regionOf(const Call *call, intptr_t index) {
  return mlirOperationGetRegion(call->op, index);
}

static inline void retainAll(Value **to, Value *const *from, intptr_t count) {
  for (intptr_t i = 0; i < count; ++i)
    to[i] = valueRetain(from[i]);
}

/// Releases each value of `to`, and moves one of `from` into its place.
static inline void moveAll(Value **to, Value **from, intptr_t count) {
  for (intptr_t i = 0; i < count; ++i) {
    valueRelease(to[i]);
    to[i] = from[i];
    from[i] = NULL;
  }
}

/// Runs region 0 or region 1, which may be empty.
bool runBranch(Call *call, bool takesFirst, Value *const *arguments);

/// Operand 0 is the condition, and the others are the arguments of either region.
Runner runIf;

/// Region 0 gives the condition, and region 1 is the body. With this parameter, the values that
/// follow the condition go to the body. Without it, the body gets the arguments of region 0.
enum { CONDITION_PASSES_VALUES = 1 };
Runner runWhile;

/// The values of a loop's counter. They are sign-extended, even if the loop is unsigned.
typedef struct {
  int64_t lower, upper, step;
  bool isUnsigned;
} Range;

/// The bits that an integer or an index has, as a mask.
uint64_t maskOfType(const Call *call, MlirType type);

/// False for a step that is not positive, a counter that overflows, or a loop that the budget
/// cannot cover.
bool countTrips(Call *call, Range range, int64_t *trips);

/// The counter on one trip, in the form of its type's values.
Value *counterAt(const Call *call, Range range, int64_t trip);

/// What the trips of a counted loop have cost.
typedef struct {
  int64_t tripsLeft, workBefore, leastWork;
} Forecast;

Forecast startForecast(const Engine *engine, int64_t trips);

/// Called after each trip. Unless the trips are getting cheaper, it fails at once if the rest would
/// pass the budget at the cost of the cheapest so far.
bool foreseeTrips(Engine *engine, Forecast *forecast);

/// The last operands are the results' first values.
bool runCountedLoop(Call *call, Range range);

/// The function that `op` calls. Null unless it has a body that returns the call's results.
MlirOperation runnableCallee(Evaluator *evaluator, MlirOperation op);

#endif // PRERUN_OPS_INTERPRETER_CONTROL_FLOW_H
