// Builds any op of a table from its inputs and attributes.

#include "capi/core/op_fold.h"
#include "dialect/table/loaded.h"

static const LoadedOp *findOp(const LoadedDialect *dialect, MlirStringRef name) {
  for (intptr_t i = 0; dialect && i < dialect->descriptor->numOps; ++i)
    if (refEquals(name, dialect->ops[i].descriptor->name))
      return &dialect->ops[i];
  return NULL;
}

/// The parts of an op, before it is made.
typedef struct {
  MlirValue operands[MAX_OP_PARTS];
  MlirType inputTypes[MAX_OP_PARTS];
  MlirType resultTypes[MAX_OP_PARTS];
  MlirNamedAttribute attributes[2 * MAX_OP_PARTS];
  intptr_t numOperands, numResults, numAttributes;
} OpDraft;

static Status addInputs(OpDraft *draft, const PrerunOpDescriptor *descriptor, MlirLocation location,
                        const PrerunOpInput *inputs) {
  const char *absent = NULL;
  for (intptr_t i = 0; i < descriptor->numInputs; ++i) {
    const PrerunOpInputInfo *info = &descriptor->inputs[i];
    if (!mlirValueIsNull(inputs[i].value)) {
      if (absent)
        return errorAt(location, "'%s' needs input '%s'", descriptor->name, absent);
      draft->operands[draft->numOperands++] = inputs[i].value;
      draft->inputTypes[i] = mlirValueGetType(inputs[i].value);
    } else if (mlirAttributeIsNull(inputs[i].attribute)) {
      absent = info->name;
    } else if (info->isMutableAttribute) {
      draft->attributes[draft->numAttributes++] = namedAttribute(info->name, inputs[i].attribute);
    } else {
      return errorAt(location, "'%s' takes input '%s' as a value only", descriptor->name,
                     info->name);
    }
  }
  return STATUS_OK;
}

static Status addOutputs(OpDraft *draft, const LoadedOp *loaded, MlirLocation location,
                         const MlirType *resultTypes) {
  const PrerunOpDescriptor *descriptor = loaded->descriptor;
  for (intptr_t i = 0; i < descriptor->numOutputs; ++i) {
    MlirType type = resultTypes ? resultTypes[i] : (MlirType){NULL};
    if (resultTypes && mlirTypeIsNull(type) && descriptor->outputs[i].optional)
      continue;
    if (mlirTypeIsNull(type))
      type = impliedResultType(loaded, i, draft->inputTypes);
    if (mlirTypeIsNull(type) || draft->numResults < i)
      return errorAt(location, "'%s' needs the type of output '%s'", descriptor->name,
                     descriptor->outputs[draft->numResults].name);
    draft->resultTypes[draft->numResults++] = type;
  }
  return STATUS_OK;
}

/// A shape function that fails leaves the types as they are: the op fails when it runs.
static void refineResultTypes(const PrerunOpDescriptor *descriptor, MlirOperation op) {
  KnownValue operands[MAX_OP_PARTS], results[MAX_OP_PARTS];
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); ++i)
    operands[i] = knownValueOf(mlirOperationGetOperand(op, i));
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); ++i)
    results[i] = (KnownValue){resultType(op, i), {NULL}};
  if (isOk(descriptorInferTypes(descriptor, op, operands, results)))
    for (intptr_t i = 0; i < mlirOperationGetNumResults(op); ++i)
      mlirValueSetType(mlirOperationGetResult(op, i), results[i].type);
}

intptr_t prerunDialectBuildOp(const PrerunDialectDescriptor *dialect, MlirRewriterBase builder,
                              MlirLocation location, MlirStringRef opName,
                              const PrerunOpInput *inputs, const MlirAttribute *attributes,
                              const MlirType *resultTypes, MlirValue *results) {
  const LoadedOp *loaded = findOp(loadDialect(dialect, mlirLocationGetContext(location)), opName);
  if (!loaded) {
    errorAt(location, "dialect '%s' has no op '%.*s'", dialect->name, REF_ARGS(opName));
    return -1;
  }
  if (mlirBlockIsNull(mlirRewriterBaseGetInsertionBlock(builder))) {
    errorAt(location, "the builder has no insertion point");
    return -1;
  }
  const PrerunOpDescriptor *descriptor = loaded->descriptor;
  OpDraft draft = {.numOperands = 0};
  if (failed(addInputs(&draft, descriptor, location, inputs)) ||
      failed(addOutputs(&draft, loaded, location, resultTypes)))
    return -1;
  for (intptr_t i = 0; i < descriptor->numAttributes; ++i)
    if (!mlirAttributeIsNull(attributes[i]))
      draft.attributes[draft.numAttributes++] =
          namedAttribute(descriptor->attributes[i].name, attributes[i]);

  MlirOperationState state = mlirOperationStateGet(opName, location);
  mlirOperationStateAddOperands(&state, draft.numOperands, draft.operands);
  mlirOperationStateAddResults(&state, draft.numResults, draft.resultTypes);
  mlirOperationStateAddAttributes(&state, draft.numAttributes, draft.attributes);
  MlirOperation op = mlirOperationCreate(&state);
  if (!mlirOperationVerify(op)) {
    mlirOperationDestroy(op);
    return -1;
  }
  refineResultTypes(descriptor, op);
  mlirRewriterBaseInsert(builder, op);
  intptr_t count = 0;
  for (intptr_t i = 0; i < draft.numResults; ++i)
    if (!descriptor->outputs[i].intermediate)
      results[count++] = mlirOperationGetResult(op, i);
  return count;
}
