#include "passes/plan/report_steps.h"

#include "capi/core/data_type.h"
#include "passes/ops/model_dialect.h"
#include "passes/plan/unknown_ops.h"

static int64_t bytesOfResults(const WorkGraph *graph, int s) {
  int64_t bytes = 0;
  FOR_EACH_RESULT (v, &graph->constants.steps[s]) {
    MlirType type = mlirValueGetType(graph->constants.values[v].value);
    bytes = saturatingAdd(bytes, graph->steps[s].forcedReason
                                     ? bytesOfType(builtinTypeOf(type))
                                     : graph->values[v].elements * graph->values[v].size);
  }
  return bytes;
}

int *reportAddSteps(Report *report, const WorkGraph *graph, OpOutcome outcome) {
  int *entries = allocate((size_t)graph->numSteps, sizeof(int));
  for (int s = 0; s < graph->numSteps; ++s) {
    const Step *step = &graph->constants.steps[s];
    const StepFacts *facts = &graph->steps[s];
    OpOutcome own = facts->stays ? OUTCOME_STAYED : outcome;
    Reason reason = facts->stays ? facts->reason : REASON_NONE;
    entries[s] = step->kind == STEP_WORK ? reportFindStayed(report, step->op) : -1;
    if (step->kind != STEP_WORK || (facts->stays && !reason))
      continue;
    if (entries[s] < 0) {
      entries[s] = reportAddOp(report, step->op, own, reason, bytesOfResults(graph, s));
      FOR_EACH_INPUT (input, &graph->constants, step) {
        reportAddInput(report, entries[s], entries[graph->constants.values[input->value].step]);
      }
    } else if (reason != REASON_FOLDABLE) {
      // With REASON_FOLDABLE, the fold's earlier reason for leaving the op is kept, as it says
      // more.
      report->entries[entries[s]].outcome = own;
      report->entries[entries[s]].reason = reason;
    }
  }
  reportAddUnknownOps(report, &graph->constants, entries);
  return entries;
}
