// Decides what hoisting may take. It restates what evaluation found, so that the plan that serves a
// fold serves hoisting too. The hoisting pass acts on this, and a trial asks it in advance.

#ifndef PRERUN_PLAN_HOISTABLE_H
#define PRERUN_PLAN_HOISTABLE_H

#include "passes/plan/hoist_functions.h"
#include "passes/plan/session.h"

/// Whether `hoist=true` was given, or some function has an argument that is declared constant and
/// has not been given its value. It walks the module's functions, so ask once, after loading.
bool sessionWillHoist(const Session *session);

/// `graph` has been evaluated. Afterwards a step is available if it can move, and a value has a
/// reason if no global should hold it. Values that are not known have their types' sizes. The
/// caller destroys the functions that are returned.
HoistFunction *restateForHoisting(WorkGraph *graph, BridgeSymbolCache *symbols);

#endif // PRERUN_PLAN_HOISTABLE_H
