// Finds the values that are never worth storing, however many bytes the rest of their group frees.

#ifndef PRERUN_PLAN_WORTH_H
#define PRERUN_PLAN_WORTH_H

#include "passes/plan/work_graph.h"

/// Below this, a value is inline in the IR, and may be a broadcast or a widened weight.
enum { SMALL_VALUE_BYTES = 1024 };

/// Per value: REASON_FILL, REASON_BROADCAST, REASON_WIDENING or REASON_NONE. The caller frees it.
/// Also sets each value's `mainSource`.
Reason *findWastefulValues(WorkGraph *graph);

#endif // PRERUN_PLAN_WORTH_H
