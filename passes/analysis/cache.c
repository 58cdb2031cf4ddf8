#include "passes/analysis/cache.h"

AnalysisCache analysisCacheTake(AnalysisCache *kept, MlirOperation module) {
  AnalysisCache analyses = *kept;
  *kept = (AnalysisCache){0};
  if (!analyses.symbols) {
    analyses.symbols = bridgeSymbolCacheCreate();
    analyses.constants = findConstants(module, analyses.symbols);
  }
  return analyses;
}

void analysisCacheDestroy(AnalysisCache *analyses) {
  arrfree(analyses->runTimeOps);
  constantsDestroy(&analyses->constants);
  bridgeSymbolCacheDestroy(analyses->symbols);
  *analyses = (AnalysisCache){0};
}
