#include "passes/analysis/survey.h"

Survey surveyTake(Survey *kept, MlirOperation module) {
  Survey survey = *kept;
  *kept = (Survey){0};
  if (!survey.symbols) {
    survey.symbols = bridgeSymbolCacheCreate();
    survey.constants = findConstants(module, survey.symbols);
  }
  return survey;
}

void surveyDestroy(Survey *survey) {
  arrfree(survey->runTimeOps);
  constantsDestroy(&survey->constants);
  bridgeSymbolCacheDestroy(survey->symbols);
  *survey = (Survey){0};
}
