// Hoisting to a pure function: @NAME takes the results of @NAME_pre_run in place of its weights.

#ifndef PRERUN_HOIST_PREPARED_H
#define PRERUN_HOIST_PREPARED_H

#include "passes/plan/hoist_functions.h"

/// `*prepared` is an stb_ds array of values of `preRun`, for which the function's entry block has
/// gained its last arguments. This adds to both the weights that the function still reads, removes
/// its constant arguments, and gives both functions their types.
void takePreparedWeights(const HoistFunction *function, MlirOperation preRun, MlirValue **prepared);

#endif // PRERUN_HOIST_PREPARED_H
