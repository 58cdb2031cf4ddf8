// Tells the report what a plan decided for each step.

#ifndef PRERUN_PLAN_REPORT_STEPS_H
#define PRERUN_PLAN_REPORT_STEPS_H

#include "passes/plan/report.h"
#include "passes/plan/work_graph.h"

/// `outcome` is given to the ops that do not stay. An op that an earlier stage left in place keeps
/// its entry. Ops that would be constant but for an unknown op are added too. Returns an array,
/// which the caller frees, with each step's entry or -1.
int *reportAddSteps(Report *report, const WorkGraph *graph, OpOutcome outcome);

#endif // PRERUN_PLAN_REPORT_STEPS_H
