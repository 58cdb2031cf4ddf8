// Adds up what one call of a function does, through the calls and loops in it.

#ifndef PRERUN_PLAN_CALL_COST_H
#define PRERUN_PLAN_CALL_COST_H

#include "passes/analysis/call_graph.h"
#include "prerun-c/Report.h"

/// A cost for each function of the graph, which this builds. The caller frees the array. A function
/// that runs once costs its callers nothing. The time is linear in the ops.
PrerunReportCost *measureCalls(CallGraph *graph);

/// One number by which to tell the larger of two costs.
double weighCost(PrerunReportCost cost);

#endif // PRERUN_PLAN_CALL_COST_H
