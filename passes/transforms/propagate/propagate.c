#include "passes/transforms/propagate/propagate.h"

#include "passes/analysis/constants.h"

#define MARK "pre_run"

bool markConstantOps(Session *session) {
  FOR_EACH_NESTED_OP (op, session->module)
    if (mlirOperationGetNumDiscardableAttributes(op))
      mlirOperationRemoveDiscardableAttributeByName(op, ref(MARK));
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
