// What split, absorb and fold each need to know of the module. A stage that changes nothing hands
// it on, so that a module with nothing to do is analysed once.

#ifndef PRERUN_ANALYSIS_CACHE_H
#define PRERUN_ANALYSIS_CACHE_H

#include "passes/analysis/constants.h"

/// All zeros stands for none.
typedef struct {
  BridgeSymbolCache *symbols;
  Constants constants;
  /// The ops of the per-call path, parents first, as an stb_ds array. Null until it is asked for.
  MlirOperation *runTimeOps;
} AnalysisCache;

/// Moves out the survey that `kept` has, or else makes one.
AnalysisCache analysisCacheTake(AnalysisCache *kept, MlirOperation module);

void analysisCacheDestroy(AnalysisCache *analyses);

#endif // PRERUN_ANALYSIS_CACHE_H
