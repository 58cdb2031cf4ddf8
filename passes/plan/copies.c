#include "passes/plan/copies.h"

#include "capi/bridge/bufferization.h"
#include "capi/bridge/newer_api.h"
#include "passes/ops/weights.h"

/// Outside the `prerun.` prefix, which is for the marks that a user may write.
#define NEW_CONSTANT_ATTRIBUTE "prerun_new_constant"

void copiesAddDependentDialects(MlirDialectRegistry registry) {
  mlirDialectHandleInsertDialect(mlirGetDialectHandle__bufferization__(), registry);
  bridgeAddBufferizationModels(registry);
}

MlirValue insertCopy(MlirOperation anchor, MlirLocation location, MlirValue value) {
  static const int32_t onlyCopy[] = {0, 1, 0};
  MlirNamedAttribute segments =
      namedAttribute("operandSegmentSizes", mlirDenseI32ArrayGet(mlirLocationGetContext(location),
                                                                 COUNT_OF(onlyCopy), onlyCopy));
  MlirOperation copy = createOp("bufferization.alloc_tensor", location, 1, &value,
                                mlirValueGetType(value), 1, &segments);
  return mlirOperationGetResult(insertBefore(anchor, copy), 0);
}

void copyWhereValuesEscape(MlirOperation module, const MlirValue *values, ReadOnlyKind kind) {
  if (modelHasValueSemantics())
    return;
  EscapingUse *escapes = findEscapes(module, values, kind);
  for (ptrdiff_t i = 0; i < hmlen(escapes); ++i) {
    MlirOperation user = mlirOpOperandGetOwner(escapes[i].key);
    mlirOperationSetOperand(
        user, mlirOpOperandGetOperandNumber(escapes[i].key),
        insertCopy(user, mlirOperationGetLocation(user), mlirOpOperandGetValue(escapes[i].key)));
  }
  hmfree(escapes);
}

void markNewConstant(MlirValue literal) {
  if (!valueIsTensor(literal) || modelHasValueSemantics())
    return;
  MlirOperation op = definingOp(literal);
  while (mlirOperationGetNumOperands(op))
    op = definingOp(mlirOperationGetOperand(op, 0));
  mlirOperationSetDiscardableAttributeByName(op, ref(NEW_CONSTANT_ATTRIBUTE),
                                             mlirUnitAttrGet(mlirOperationGetContext(op)));
}

void copyWhereNewConstantsEscape(MlirOperation module) {
  MlirValue *constants = NULL;
  FOR_EACH_NESTED_OP (op, module)
    if (!mlirOperationGetNumOperands(op) && mlirOperationGetNumDiscardableAttributes(op) &&
        mlirOperationGetNumResults(op) == 1 &&
        mlirOperationRemoveDiscardableAttributeByName(op, ref(NEW_CONSTANT_ATTRIBUTE)))
      arrput(constants, mlirOperationGetResult(op, 0));
  copyWhereValuesEscape(module, constants, READ_ONLY_CONSTANTS);
  arrfree(constants);
}
