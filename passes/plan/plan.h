// Chooses which values to store, so that as much work goes as can without the model growing.

#ifndef PRERUN_PLAN_PLAN_H
#define PRERUN_PLAN_PLAN_H

#include "passes/plan/work_graph.h"

/// The `limit` that stores every value that can be stored.
#define UNLIMITED_GROWTH INT64_MAX

/// The model's whole budget, and the bytes of it that a plan may spend.
typedef struct {
  int64_t limit, left;
} Allowance;

/// Fills in the facts that are "from the plan". It may be called again after other facts change.
void planStorage(WorkGraph *graph, Allowance allowance);

#endif // PRERUN_PLAN_PLAN_H
