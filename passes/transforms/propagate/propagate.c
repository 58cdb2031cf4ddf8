#include "passes/transforms/propagate/propagate.h"

#include "passes/analysis/constants.h"

#define MARK "pre_run"

static MlirWalkResult clearMark(MlirOperation op, __attribute__((unused)) void *userData) {
  if (mlirOperationGetNumDiscardableAttributes(op))
    mlirOperationRemoveDiscardableAttributeByName(op, ref(MARK));
  return MlirWalkResultAdvance;
}

bool markConstantOps(Session *session) {
  mlirOperationWalk(session->module, clearMark, NULL, MlirWalkPreOrder);
  BridgeSymbolCache *symbols = bridgeSymbolCacheCreate();
  Constants constants = findConstants(session->module, symbols);
  MlirAttribute yes = mlirBoolAttrGet(mlirOperationGetContext(session->module), true);
  for (ptrdiff_t i = 0; i < arrlen(constants.steps); ++i)
    if (constants.steps[i].kind == STEP_WORK)
      mlirOperationSetDiscardableAttributeByName(constants.steps[i].op, ref(MARK), yes);
  constantsDestroy(&constants);
  bridgeSymbolCacheDestroy(symbols);
  return true;
}
