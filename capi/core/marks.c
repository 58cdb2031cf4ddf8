#include "capi/core/marks.h"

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
