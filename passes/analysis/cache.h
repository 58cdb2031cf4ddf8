// What split, absorb and fold each need to know of the module. A stage that changes nothing hands
// it on, so that a module with nothing to do is analysed once.

#ifndef PRERUN_ANALYSIS_CACHE_H
#define PRERUN_ANALYSIS_CACHE_H

#include "passes/analysis/constants.h"

/// An empty cache is all zeros.
typedef struct {
  BridgeSymbolCache *symbols;
  Constants constants;
  /// The ops of the per-call path, parents first, as an stb_ds array. Null until it is asked for.
  MlirOperation *runTimeOps;
} AnalysisCache;

/// Takes the results out of `kept`, which is left empty. If it has none, the module is analysed.
AnalysisCache analysisCacheTake(AnalysisCache *kept, MlirOperation module);

void analysisCacheDestroy(AnalysisCache *analyses);

#endif // PRERUN_ANALYSIS_CACHE_H
