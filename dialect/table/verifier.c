// Checks an op against its descriptor.

#include "capi/core/op_descriptor.h"
#include "dialect/table/loaded.h"

static Status checkType(MlirOperation op, const char *role, const char *name, const char *typeName,
                        const TypeSet *allowed, MlirType type) {
  if (typeSetAllows(allowed, type))
    return STATUS_OK;
  char *text = typeToText(type);
  errorAtOp(op, "%s '%s' must be %s, not %s", role, name, typeName, text);
  free(text);
  return STATUS_ERROR;
}

/// Whether a constant op of the dialect turns `attribute` into a value that the input allows.
static bool isOwnConstant(const LoadedOp *loaded, intptr_t input, MlirAttribute attribute) {
  const TypeSet *allowed = &loaded->inputs[input];
  for (int i = 0; i < allowed->numTypes; ++i)
    if (findConstantOp(loaded->dialect, attribute, allowed->types[i]))
      return true;
  return false;
}

static Status checkInputs(const LoadedOp *loaded, MlirOperation op) {
  const PrerunOpDescriptor *descriptor = loaded->descriptor;
  intptr_t numOperands = 0;
  for (intptr_t i = 0; i < descriptor->numInputs; ++i) {
    const PrerunOpInputInfo *input = &descriptor->inputs[i];
    MlirAttribute attribute = descriptorInputAttribute(input, op);
    MlirType type;
    if (!mlirAttributeIsNull(attribute)) {
      if (isOwnConstant(loaded, i, attribute))
        continue;
      type = mlirAttributeGetType(attribute);
      if (mlirTypeIsANone(type))
        return errorAtOp(op, "attribute '%s' is no value of %s", input->name,
                         input->typeName ? input->typeName : "any type");
    } else if (numOperands < mlirOperationGetNumOperands(op)) {
      type = operandType(op, numOperands++);
    } else if (input->optional) {
      continue;
    } else {
      return errorAtOp(op, "needs input '%s'", input->name);
    }
    TRY(checkType(op, "input", input->name, input->typeName, &loaded->inputs[i], type));
  }
  if (numOperands == mlirOperationGetNumOperands(op))
    return STATUS_OK;
  return errorAtOp(op, "has too many operands");
}

static Status checkOutputs(const LoadedOp *loaded, MlirOperation op) {
  const PrerunOpDescriptor *descriptor = loaded->descriptor;
  intptr_t numResults = mlirOperationGetNumResults(op);
  if (numResults > descriptor->numOutputs)
    return errorAtOp(op, "has too many results");
  if (numResults < countRequiredOutputs(descriptor))
    return errorAtOp(op, "needs output '%s'", descriptor->outputs[numResults].name);
  for (intptr_t i = 0; i < numResults; ++i) {
    const PrerunOpOutputInfo *output = &descriptor->outputs[i];
    TRY(checkType(op, "output", output->name, output->typeName, &loaded->outputs[i],
                  resultType(op, i)));
  }
  return STATUS_OK;
}

static Status checkAttributes(const PrerunOpDescriptor *descriptor, MlirOperation op) {
  for (intptr_t i = 0; i < descriptor->numAttributes; ++i) {
    const PrerunOpAttributeInfo *info = &descriptor->attributes[i];
    MlirAttribute attribute = opAttribute(op, info->name);
    if (mlirAttributeIsNull(attribute))
      return errorAtOp(op, "needs attribute '%s'", info->name);
    if (!attributeMatches(info, attribute)) {
      char *kind = describeAttributeKind(info);
      errorAtOp(op, "attribute '%s' must be %s", info->name, kind);
      free(kind);
      return STATUS_ERROR;
    }
  }
  return STATUS_OK;
}

static Status verifyOperation(const LoadedOp *loaded, MlirOperation op) {
  const PrerunOpDescriptor *descriptor = loaded->descriptor;
  if (mlirOperationGetNumRegions(op) || mlirOperationGetNumSuccessors(op))
    return errorAtOp(op, "takes no regions or successors");
  TRY(checkInputs(loaded, op));
  TRY(checkOutputs(loaded, op));
  TRY(checkAttributes(descriptor, op));
  return descriptor->verify ? statusOf(descriptor->verify(op)) : STATUS_OK;
}

MlirLogicalResult verifyOp(void *state, MlirOperation op) {
  return logicalResult(verifyOperation(state, op));
}
