// Finds the values that are never worth storing, however many bytes the rest of their group frees.

#ifndef PRERUN_PLAN_WORTH_H
#define PRERUN_PLAN_WORTH_H

#include "passes/plan/work_graph.h"

/// Per value: REASON_FILL, REASON_BROADCAST, REASON_WIDENING or REASON_NONE. The caller frees it.
/// Also sets each value's `mainSource` and `freePadding`.
Reason *findWastefulValues(WorkGraph *graph);

#endif // PRERUN_PLAN_WORTH_H
