// Tells the report of the weight work that is out of Prerun's reach: unknown ops on constants,
// reads of other tools' parameters, and what depends only on those.

#ifndef PRERUN_PLAN_UNKNOWN_OPS_H
#define PRERUN_PLAN_UNKNOWN_OPS_H

#include "passes/analysis/constants.h"
#include "passes/plan/report.h"

/// `entries` has the entry of each step of `known`, and is null if they have none. An op that an
/// earlier stage reported keeps its one entry.
void reportAddUnknownOps(Report *report, const Constants *known, const int *entries);

#endif // PRERUN_PLAN_UNKNOWN_OPS_H
