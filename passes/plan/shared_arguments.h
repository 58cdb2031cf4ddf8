// Lets entry points share what is hoisted from their arguments, by making an argument of one a
// repeat of another's. The steps that follow from them are then repeats too. The host may still
// pass different tensors, so hoisting checks at run time that a shared value suits each function.

#ifndef PRERUN_PLAN_SHARED_ARGUMENTS_H
#define PRERUN_PLAN_SHARED_ARGUMENTS_H

#include "passes/plan/hoist_functions.h"

/// Pairs the arguments that name the same parameter.
void shareNamedArguments(WorkGraph *graph, const HoistFunction *functions,
                         BridgeSymbolCache *symbols);

/// Pairs arguments without names if they have the same type and position among those, and the last
/// plan refused work on one of them for growth. False if there were none.
bool shareLikeArguments(WorkGraph *graph, const HoistFunction *functions,
                        BridgeSymbolCache *symbols);

/// A flag per step: whether an argument reaches it. The caller frees it.
bool *findStepsFromArguments(const WorkGraph *graph);

#endif // PRERUN_PLAN_SHARED_ARGUMENTS_H
