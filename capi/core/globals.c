#include "capi/core/globals.h"

bool globalIsMutable(MlirOperation global) {
  return !mlirAttributeIsNull(opAttribute(global, "is_mutable"));
}

bool globalIsExtern(MlirOperation global) {
  // Extern is the only attribute that ml_program defines.
  MlirAttribute value = opAttribute(global, "value");
  return !mlirAttributeIsNull(value) &&
         refEquals(mlirDialectGetNamespace(mlirAttributeGetDialect(value)), "ml_program");
}

MlirOperation loadedImmutableGlobal(MlirOperation op, BridgeSymbolCache *symbols) {
  if (opIs(op, "ml_program.global_load_const") || opIs(op, "ml_program.global_load")) {
    MlirOperation global = bridgeSymbolCacheLookup(symbols, op, opAttribute(op, "global"));
    if (opIs(global, "ml_program.global") && !globalIsMutable(global))
      return global;
  }
  return (MlirOperation){NULL};
}

static MlirAttribute argumentAttribute(MlirValue value, const char *name) {
  if (!mlirValueIsABlockArgument(value))
    return mlirAttributeGetNull();
  MlirBlock block = mlirBlockArgumentGetOwner(value);
  MlirOperation function = mlirBlockGetParentOperation(block);
  if (mlirOperationIsNull(function) || !mlirBlockEqual(block, opBlock(function, 0)))
    return mlirAttributeGetNull();
  return functionArgumentAttribute(function, mlirBlockArgumentGetArgNumber(value), name);
}

MlirAttribute argumentParameterName(MlirValue value) {
  MlirAttribute name = argumentAttribute(value, PARAMETER_ARGUMENT_ATTRIBUTE);
  return !mlirAttributeIsNull(name) && mlirAttributeIsAString(name) ? name : mlirAttributeGetNull();
}

bool isConstantArgument(MlirValue value) {
  MlirAttribute mark = argumentAttribute(value, CONST_ARGUMENT_ATTRIBUTE);
  if (!mlirAttributeIsNull(mark) &&
      (mlirAttributeIsAUnit(mark) || (mlirAttributeIsABool(mark) && mlirBoolAttrGetValue(mark))))
    return true;
  return !mlirAttributeIsNull(argumentParameterName(value));
}
