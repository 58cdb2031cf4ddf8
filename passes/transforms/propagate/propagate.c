#include "passes/transforms/propagate/propagate.h"

#include "passes/analysis/cache.h"

#define MARK "pre_run"

Status markConstantOps(Session *session) {
  FOR_EACH_NESTED_OP (op, session->module)
    if (mlirOperationGetNumDiscardableAttributes(op))
      mlirOperationRemoveDiscardableAttributeByName(op, ref(MARK));
  AnalysisCache analyses = analysisCacheTake(&(AnalysisCache){0}, session->module);
  MlirAttribute yes = mlirBoolAttrGet(mlirOperationGetContext(session->module), true);
  for (ptrdiff_t i = 0; i < arrlen(analyses.constants.steps); ++i)
    if (analyses.constants.steps[i].kind == STEP_WORK)
      mlirOperationSetDiscardableAttributeByName(analyses.constants.steps[i].op, ref(MARK), yes);
  analysisCacheDestroy(&analyses);
  return STATUS_OK;
}
