// Finds the folds whose last bits may differ from what a back end would have computed.

#ifndef PRERUN_PLAN_INEXACT_FOLDS_H
#define PRERUN_PLAN_INEXACT_FOLDS_H

#include "capi/bridge/queries.h"
#include "passes/plan/report.h"

/// Start it with `symbols`, and zeros otherwise. The caller frees `functions`.
typedef struct {
  BridgeSymbolCache *symbols;
  /// An stb_ds map from the callees and lowerings that have been searched to their Inexact.
  OpPosition *functions;
  int depth;
} InexactSearch;

/// It looks into the op's regions, callees and lowering.
Inexact findInexactFold(InexactSearch *search, MlirOperation root);

#endif // PRERUN_PLAN_INEXACT_FOLDS_H
