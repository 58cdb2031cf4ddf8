// Chooses which values to store, so that as much work goes as can without the model growing.

#ifndef PRERUN_PLAN_PLAN_H
#define PRERUN_PLAN_PLAN_H

#include "passes/plan/work_graph.h"

/// The `maxGrowth` that stores every value that can be stored.
#define UNLIMITED_GROWTH INT64_MAX

/// Fills in the facts that are "from the plan". It may be called again after other facts change.
void planStorage(WorkGraph *graph, int64_t maxGrowth);

#endif // PRERUN_PLAN_PLAN_H
