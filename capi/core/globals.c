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

/// No interface tells what an attribute of an unknown dialect is, so this goes by its name.
static bool isForeignParameter(MlirAttribute attribute) {
  if (!mlirAttributeIsAOpaque(attribute) &&
      (mlirAttributeIsAElements(attribute) ||
       refEquals(mlirDialectGetNamespace(mlirAttributeGetDialect(attribute)), "builtin")))
    return false;
  // The text is #dialect.name<...> or #dialect<name ...>.
  char *text = attributeToText(attribute), *name = text + strcspn(text, ".<");
  name += *name != '\0';
  name[strcspn(name, "<\" ")] = '\0';
  bool isParameter = strstr(name, "param") != NULL;
  free(text);
  return isParameter;
}

MlirAttribute foreignParameterOf(MlirOperation op) {
  // Whatever it is called, only its own tool can turn an opaque value into a weight.
  if (opIs(op, "ml_program.global") && !globalIsMutable(op)) {
    MlirAttribute value = opAttribute(op, "value");
    if (!mlirAttributeIsNull(value) && mlirAttributeIsAOpaque(value))
      return value;
  }
  bool mayHoldValue = !mlirOperationGetNumOperands(op) && !mlirOperationGetNumRegions(op) &&
                      (symbolName(op).length || bridgeOpHasUnknownEffects(op));
  return mayHoldValue ? opFindAttribute(op, isForeignParameter) : mlirAttributeGetNull();
}

MlirOperation valueHolderOf(MlirOperation op, BridgeSymbolCache *symbols) {
  MlirOperation global =
      bridgeSymbolCacheLookup(symbols, op, opFindAttribute(op, mlirAttributeIsASymbolRef));
  return mlirOperationIsNull(global) || globalIsMutable(global) ? op : global;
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
