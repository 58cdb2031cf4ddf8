// Carries facts into, around and out of regions, as their op's Flow says, and out of a function.

#ifndef PRERUN_REFINE_CHANNELS_H
#define PRERUN_REFINE_CHANNELS_H

#include "passes/transforms/refine/solve.h"

/// For the BODY_OP of an op that has a Flow, once its branch is chosen.
void enterRegions(Instance *instance, int position);

/// Solves a BODY_BLOCK or a BODY_EXIT. Returns the next step, which is an earlier one if a loop
/// must go round again.
int solveRegionBoundary(Instance *instance, int position);

/// Sets the instance's results, once all its steps are solved.
void solveReturns(Instance *instance);

#endif // PRERUN_REFINE_CHANNELS_H
