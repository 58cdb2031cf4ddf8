// The one growth budget of a model. The stages of a run spend it in turn, and the module keeps a
// note of what is spent, so that a later run does not start afresh.

#ifndef PRERUN_PLAN_GROWTH_H
#define PRERUN_PLAN_GROWTH_H

#include "passes/plan/plan.h"

/// The nearest size that there can be.
static inline int64_t toSize(Bytes bytes) {
  return bytes < 0 ? 0 : bytes > INT64_MAX ? INT64_MAX : (int64_t)bytes;
}

/// The note also holds how many more ops each of these stages may copy.
#define REFINE_OPS_LEFT "refine_ops_left"
#define SINK_OPS_LEFT "sink_ops_left"

/// A count in the module's note, or -1. Writing -1 removes it.
int64_t growthReadNote(MlirOperation module, const char *key);
void growthWriteNote(MlirOperation module, const char *key, int64_t count);

/// What the next plan may spend. The first call measures the model's weights, in `graph`.
Allowance growthAllowance(Session *session, const WorkGraph *graph, BridgeSymbolCache *symbols);

/// Charges the budget for a plan that is carried out. `isFinal` is false if a later plan will be
/// asked about what this one refuses.
void growthSpend(Session *session, const WorkGraph *graph, bool isFinal);

/// Notes that the budget held work back. `wanted` is the growth with that work, from now on, and
/// `withheld` is the part of it that no later plan will ask for again.
void growthNoteRefusal(Session *session, Bytes wanted, Bytes withheld);

/// Takes back the refusals noted since the budget was `before`, for work that is to be tried again.
void growthForgetRefusals(Session *session, const GrowthBudget *before);

/// At the end of a run: leaves the note on the module, if it needs one, and tells the report.
void growthFinish(Session *session);

#endif // PRERUN_PLAN_GROWTH_H
