#include "passes/plan/report_steps.h"

#include "passes/ops/model_dialect.h"
#include "passes/plan/inexact_folds.h"
#include "passes/plan/report_links.h"
#include "passes/plan/unknown_ops.h"

/// Evaluation knows the sizes of dynamic results too.
static int64_t bytesOfStep(const WorkGraph *graph, int s) {
  if (graph->steps[s].forcedReason)
    return bytesOfResults(graph->constants.steps[s].op);
  int64_t bytes = 0;
  FOR_EACH_RESULT (v, &graph->constants.steps[s]) {
    bytes = saturatingAdd(bytes, graph->values[v].elements * graph->values[v].size);
  }
  return bytes;
}

static void linkStep(const ReportLinker *linker, const WorkGraph *graph, int s) {
  const Step *step = &graph->constants.steps[s];
  ReportEntry *entry = &linker->report->entries[linker->entries[s]];
  entry->isStep = true;
  FOR_EACH_RESULT (v, step) {
    MlirType type = builtinTypeOf(mlirValueGetType(graph->constants.values[v].value));
    entry->isDynamic |= !typeHasStaticShape(type);
  }
  FOR_EACH_INPUT (input, &graph->constants, step) {
    if (input->isRead)
      linkValue(linker, &entry->node, graph->constants.values[input->value].value);
  }
}

/// A step without an entry, such as a cast, stands between one and its users.
static void linkUsers(const ReportLinker *linker, const WorkGraph *graph) {
  bool *followsEntry = allocate((size_t)graph->numSteps, sizeof(bool));
  for (int s = 0; s < graph->numSteps; ++s) {
    const Step *step = &graph->constants.steps[s];
    followsEntry[s] = linker->entries[s] >= 0 || reportFindConstant(linker->report, step->op);
    FOR_EACH_INPUT (input, &graph->constants, step) {
      followsEntry[s] |= input->isRead && followsEntry[input->step];
    }
    FOR_EACH_RESULT (v, step) {
      if (followsEntry[s] && graph->values[v].runTimeUses)
        FOR_EACH_USE (use, graph->constants.values[v].value)
          linkUse(linker, use);
    }
  }
  free(followsEntry);
}

int *reportAddSteps(Report *report, const WorkGraph *graph, OpOutcome outcome) {
  int *entries = allocate((size_t)graph->numSteps, sizeof(int));
  // A lookup needs a map that is not const.
  Constants constants = graph->constants;
  ReportLinker linker = {report, bridgeSymbolCacheCreate(), &constants, entries, NULL};
  report->hasHoisted |= outcome == OUTCOME_HOISTED;
  report->numFolds += outcome == OUTCOME_FOLDED;
  InexactSearch search = {.symbols = linker.symbols};
  for (int s = 0; s < graph->numSteps; ++s) {
    const Step *step = &graph->constants.steps[s];
    const StepFacts *facts = &graph->steps[s];
    OpOutcome own = facts->stays ? OUTCOME_STAYED : outcome;
    Reason reason = facts->stays ? facts->reason : REASON_NONE;
    entries[s] = step->kind == STEP_WORK ? reportFindStayed(report, step->op) : -1;
    if (step->kind != STEP_WORK || (facts->stays && !reason))
      continue;
    if (entries[s] < 0) {
      entries[s] = reportAddOp(report, step->op, own, reason, bytesOfStep(graph, s));
      linkStep(&linker, graph, s);
    } else if (reason != REASON_FOLDABLE) {
      // With REASON_FOLDABLE, the fold's earlier reason for leaving the op is kept, as it says
      // more.
      report->entries[entries[s]].outcome = own;
      report->entries[entries[s]].reason = reason;
    }
    if (own == OUTCOME_FOLDED)
      report->entries[entries[s]].inexact = findInexactFold(&search, step->op);
  }
  linkUsers(&linker, graph);
  hmfree(search.functions);
  bridgeSymbolCacheDestroy(linker.symbols);
  reportAddUnknownOps(report, &graph->constants, entries);
  return entries;
}
