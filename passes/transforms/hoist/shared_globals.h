// Entry points may share a global that is made from their arguments, and yet be given different
// ones. So each has a flag that says whether the shared globals hold its own values. Its run-once
// function sets that, and clears the others' if it changes a value. A function whose flag is clear
// calls @NAME_pre_run.compute, which does the hoisted work and returns the values. Only run-once
// functions write, so threads may call the entry points once those have run.

#ifndef PRERUN_HOIST_SHARED_GLOBALS_H
#define PRERUN_HOIST_SHARED_GLOBALS_H

#include "passes/plan/hoist_functions.h"

typedef struct {
  /// The value on the per-call path.
  MlirValue place;
  MlirOperation global;
  /// Its position among the results of the function that computes it.
  intptr_t result;
} SharedValue;

/// Makes `compute` return the stb_ds array `results`, and calls it at the end of `preRun`.
MlirOperation insertCallOfCompute(MlirOperation preRun, MlirOperation compute,
                                  const MlirValue *results);

/// Inserts before `preRun` a private function that clears the stb_ds array `flags` unless its
/// argument is true. All that share a global call it, so the code is linear in their number.
MlirOperation insertInvalidator(MlirOperation preRun, MlirStringRef name,
                                const MlirOperation *flags);

/// Makes `preRun` have `invalidator` clear its flags, unless `global` already holds `value`.
void clearFlagsOnChange(MlirOperation preRun, MlirOperation global, MlirValue value,
                        MlirOperation invalidator);

/// Makes `function` start by getting the stb_ds array `values`: from their globals if `flag` is
/// set, and else from `compute`. Appends the loads to the stb_ds array `*loads`.
void loadOrCompute(const HoistFunction *function, MlirOperation flag, MlirOperation compute,
                   const SharedValue *values, MlirValue **loads);

#endif // PRERUN_HOIST_SHARED_GLOBALS_H
