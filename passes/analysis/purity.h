// Which ops give the same results for the same inputs, and do nothing else.

#ifndef PRERUN_ANALYSIS_PURITY_H
#define PRERUN_ANALYSIS_PURITY_H

#include "passes/analysis/call_graph.h"
#include "passes/ops/weights.h"

/// Start it with the module and symbols of `calls`, and zeros otherwise.
typedef struct {
  CallGraph calls;
  /// Per function of the graph: whether it is impure. Null until the first call is asked about.
  bool *isImpure;
  /// Whether an unknown op counts as pure. That is a guess, so only a report may rest on it.
  bool trustsUnknownOps;
  /// Whether an op that has a converter counts as pure before it has been lowered.
  bool trustsConverters;
} Purity;

void purityDestroy(Purity *purity);

/// Judges `op` apart from its regions. An assertion counts as pure, since evaluation settles it. An
/// op that has a converter is judged whole, by its lowered form.
bool opIsPure(Purity *purity, MlirOperation op);

/// Why an op that opIsPure refuses would stay if its inputs were constant: it is unknown, is never
/// folded, or has no pure lowering. REASON_NONE if none of these holds.
Reason reasonNotPure(MlirOperation op, BridgeSymbolCache *symbols);

/// Whether `op`, with all inside it, can be erased unevaluated once its results are unused.
bool opIsRemovable(MlirOperation op, BridgeSymbolCache *symbols);

#endif // PRERUN_ANALYSIS_PURITY_H
