// Lets entry points share what is hoisted from their arguments, by making an argument of one a
// repeat of another's. The steps that follow from them are then repeats too.

#ifndef PRERUN_PLAN_SHARED_ARGUMENTS_H
#define PRERUN_PLAN_SHARED_ARGUMENTS_H

#include "passes/plan/hoist_functions.h"

/// Arguments that name the same parameter hold the same tensor.
void shareNamedArguments(WorkGraph *graph, const HoistFunction *functions,
                         BridgeSymbolCache *symbols);

/// Takes arguments without names for the same if they have the same type and position among those,
/// and the last plan refused work on one of them for growth. They may well differ, so functions
/// that share a value made from them must take turns with it.
///
/// Returns a flag per original value, whether it is such a one, or null if no arguments were
/// paired. The caller frees it.
bool *shareLikeArguments(WorkGraph *graph, const HoistFunction *functions,
                         BridgeSymbolCache *symbols);

#endif // PRERUN_PLAN_SHARED_ARGUMENTS_H
