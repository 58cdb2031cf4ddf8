// Which ops give the same results for the same inputs, and do nothing else.

#ifndef PRERUN_ANALYSIS_PURITY_H
#define PRERUN_ANALYSIS_PURITY_H

#include "passes/ops/weights.h"

/// Valid while the module's functions and symbols do not change.
typedef struct {
  MlirOperation module;
  BridgeSymbolCache *symbols;
  /// Per function, whether it is pure. Worked out at the first call.
  struct {
    MlirOperation key;
    bool value;
  } *functions;
  bool knowsFunctions;
  /// Whether an unknown op counts as pure. That is a guess, so only a report may rest on it.
  bool trustsUnknownOps;
} Purity;

void purityDestroy(Purity *purity);

/// Judges `op` apart from its regions. An assertion counts as pure, since evaluation settles it.
bool opIsPure(Purity *purity, MlirOperation op);

/// Whether nothing tells what `op` does: it is unregistered or declares no effects, and is no call.
bool opIsUnknown(MlirOperation op, BridgeSymbolCache *symbols);

/// Whether `op`, with all inside it, can be erased unevaluated once its results are unused.
bool opIsRemovable(MlirOperation op, BridgeSymbolCache *symbols);

#endif // PRERUN_ANALYSIS_PURITY_H
