// Estimates what each step costs a call, from its types. It only ranks steps, so it may be rough.

#ifndef PRERUN_PLAN_WORK_ESTIMATE_H
#define PRERUN_PLAN_WORK_ESTIMATE_H

#include "passes/plan/work_graph.h"

/// Per original step: the scalar operations of it and its repeats. The caller frees it.
double *estimateWork(const WorkGraph *graph);

#endif // PRERUN_PLAN_WORK_ESTIMATE_H
