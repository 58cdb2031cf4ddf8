// Makes the same calls to the module before a run and after it. The signatures may differ: a run
// takes weights out of the arguments, adds exported ones, and may split off @NAME_pre_run.

#ifndef PRERUN_DRIVER_CHECK_CALLS_H
#define PRERUN_DRIVER_CHECK_CALLS_H

#include "passes/driver/check/answers.h"
#include "passes/driver/check/execution.h"
#include "passes/driver/check/inputs.h"

typedef enum { BEFORE, AFTER, NUM_SIDES } CheckSide;

typedef struct {
  MlirOperation functions[NUM_SIDES];
  /// stb_ds arrays of the original's arguments that name no parameter: those that are not declared
  /// constant, and those that are.
  MlirValue *inputs, *weights;
} CheckedEntry;

/// A result of an entry function, or a global that the module stores to.
typedef struct {
  MlirOperation ops[NUM_SIDES];
  /// -1 for a global.
  intptr_t result;
  /// Its builtin type before the run.
  MlirType type;
  /// Whether the elements of an input flow into it, and whether `check-inputs=` gives one of the
  /// inputs.
  bool readsInputs, hasGivenInputs;
} Observed;

/// The caller sets up `executions`, `inputs` and `numCalls`, and zeros the rest.
typedef struct {
  Execution executions[NUM_SIDES];
  Inputs inputs;
  /// How often each entry function is called. The globals carry over from call to call.
  int numCalls;
  /// stb_ds arrays.
  CheckedEntry *entries;
  Observed *observed;
  /// An stb_ds map from the name of a parameter that no store has to an argument that bears it.
  struct {
    MlirAttribute key;
    MlirValue value;
  } *unbound;
} Calls;

/// Finds the functions of `entry=`, or without it all public ones, and what to observe.
MUST_USE Status callsPrepare(Calls *calls, const char *entry);
void callsDestroy(Calls *calls);

/// Appends to the stb_ds array, call by call, an answer for each of `observed`. If it fails for a
/// reason, the side's execution tells where.
MUST_USE Status callsRun(Calls *calls, CheckSide side, uint32_t perturbation, Answer **answers);

#endif // PRERUN_DRIVER_CHECK_CALLS_H
