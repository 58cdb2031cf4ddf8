// Tells the report what a plan decided for each step.

#ifndef PRERUN_PLAN_REPORT_STEPS_H
#define PRERUN_PLAN_REPORT_STEPS_H

#include "passes/plan/report.h"
#include "passes/plan/work_graph.h"

/// `outcome` is that of the ops that do not stay. An op that an earlier stage left keeps its one
/// entry. The work that unknown ops keep from being steps is added too. Returns each step's entry
/// or -1, which the caller frees.
int *reportAddSteps(Report *report, const WorkGraph *graph, OpOutcome outcome);

#endif // PRERUN_PLAN_REPORT_STEPS_H
