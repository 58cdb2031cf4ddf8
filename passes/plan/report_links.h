// Links the ops of a report to the weights that they read and to the ops that take their results.

#ifndef PRERUN_PLAN_REPORT_LINKS_H
#define PRERUN_PLAN_REPORT_LINKS_H

#include "passes/analysis/cache.h"
#include "passes/analysis/call_graph.h"
#include "passes/plan/report.h"

/// What a stage knows of the module.
typedef struct {
  Report *report;
  BridgeSymbolCache *symbols;
  Constants *constants;
  /// Per step: its entry, or -1. May be null.
  const int *entries;
  /// If not null, values are followed out of the loops and the functions that they are passed to.
  CallGraph *calls;
} ReportLinker;

/// False unless the value is a constant, a global or a constant argument. It is added to `node` as
/// a weight, or as the entry that was folded to it. A known number without a name is left out.
bool linkSource(const ReportLinker *linker, ReportNode *node, MlirValue value);

/// Adds to `node` the entries and the weights that `value` comes from. It looks a short way back.
void linkValue(const ReportLinker *linker, ReportNode *node, MlirValue value);

/// Adds the op of the per-call path that has this use of a constant, unless that is a step.
void linkUse(const ReportLinker *linker, MlirOpOperand use);

/// Of all its results, as if none were a splat.
int64_t bytesOfResults(MlirOperation op);

/// For an op that a rewrite has changed or left, before it is erased. `calls` may be null, and so
/// may `report`.
void reportAddRewritten(Report *report, AnalysisCache *analyses, CallGraph *calls, MlirOperation op,
                        OpOutcome outcome, Reason reason);

/// For an op that stayed out of `layer`, whose weights it then names too. `layer` may be null, and
/// so may `report`.
void reportAddLayer(Report *report, AnalysisCache *analyses, MlirOperation op, MlirOperation layer);

/// For an op that has gone into the operands of `producer`. `report` may be null.
void reportAddAbsorbed(Report *report, MlirOperation op, MlirOperation producer, Inexact inexact);

#endif // PRERUN_PLAN_REPORT_LINKS_H
