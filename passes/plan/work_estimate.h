// Estimates what ops cost a call, from their types.

#ifndef PRERUN_PLAN_WORK_ESTIMATE_H
#define PRERUN_PLAN_WORK_ESTIMATE_H

#include "passes/ops/work.h"
#include "passes/plan/work_graph.h"

/// The points that one run of the op visits. A dynamic extent counts as 1, unless evaluation has
/// found the shape and `known`, which may be null, has it.
double countPoints(MlirOperation op, Work work, const WorkGraph *known);

/// The scalar operations at each point. One such as exp counts as `ifCostly`.
double operationsPerPoint(MlirOperation op, Work work, double ifCostly);

/// Per original step: the scalar operations of it and its repeats. The caller frees it. It only
/// ranks steps, so it may be rough.
double *estimateWork(const WorkGraph *graph);

#endif // PRERUN_PLAN_WORK_ESTIMATE_H
