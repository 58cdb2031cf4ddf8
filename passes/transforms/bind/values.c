// Makes attributes of stored tensors, in the model's types.

#include "passes/transforms/bind/binder.h"

#include "capi/core/attribute_data.h"
#include "capi/core/data_type.h"
#include "capi/parameters/writer.h"
#include "passes/ops/interpreter/stored_floats.h"
#include "passes/ops/literal.h"
#include "passes/ops/model_dialect.h"
#include "passes/ops/roles.h"
#include "passes/plan/dry_run.h"
#include "passes/transforms/bind/resource_keys.h"

Status checkHasConstant(const ModelParameter *parameter) {
  MlirType type = parameter->type;
  if (!mlirTypeIsAShaped(type) || mlirTypeIsATensor(type) ||
      (mlirTypeIsAVector(type) && !mlirVectorTypeIsScalable(type)))
    return STATUS_OK;
  char *text = typeToText(type);
  errorAt(parameter->location, "parameter '%.*s' cannot be bound, as no constant has type %s",
          REF_ARGS(parameter->name), text);
  free(text);
  return STATUS_ERROR;
}

static Status failForMemory(MlirLocation location, MlirStringRef name) {
  return errorAt(location, "no memory for parameter '%.*s'", REF_ARGS(name));
}

static Status checkRange(const Binder *binder, const ModelParameter *parameter,
                         const PrerunTensor *tensor, Buffer *owner) {
  bool isUnread =
      binder->session->options.dryRun && prerunTensorGetNumElements(tensor) > DRY_RUN_MOST_ELEMENTS;
  if (isUnread && conversionMayOverflow(tensor->dataType, parameter->type))
    reportAssume(binder->session->report, "large parameters fit the narrower types of the model");
  if (isUnread || !conversionOverflows(tensor, owner, parameter->type))
    return STATUS_OK;
  PrerunParameterStore store = binder->session->parameters;
  StoreEntry entry = storeEntryAt(store, binder->matching.matches[parameter->wanted].position);
  return errorAt(
      parameter->location,
      "parameter '%.*s' overflows: %.*s cannot hold a value of the %.*s tensor '%s' in %s%s%s",
      REF_ARGS(parameter->name),
      REF_ARGS(prerunDataTypeGetName(elementOf(parameter->type).storage)),
      REF_ARGS(prerunDataTypeGetName(tensor->dataType)), entry.name, entry.file ? "'" : "",
      entry.file ? entry.file : "the store", entry.file ? "'" : "");
}

/// Gives the parameter an inline attribute, which is a copy.
static Status makeLiteral(ModelParameter *parameter, MlirType type, const PrerunTensor *tensor,
                          Buffer *owner, bool isConverted) {
  Buffer *converted = isConverted ? convertFloats(tensor, owner, type) : NULL;
  if (isConverted && !converted)
    return failForMemory(parameter->location, parameter->name);
  parameter->value = attributeFromData(type, converted ? converted->data : tensor->data, false);
  bufferRelease(converted);
  if (mlirTypeIsAVector(parameter->type))
    parameter->value = mlirDenseElementsAttrReshapeGet(parameter->value, parameter->type);
  return STATUS_OK;
}

/// The value that the parameter is, where it is not loaded from a global. Otherwise null.
static MlirValue valueOf(const ModelParameter *parameter) {
  return parameter->attributeName.ptr && mlirOperationGetNumResults(parameter->owner)
             ? mlirOperationGetResult(parameter->owner, 0)
             : parameter->argument;
}

static bool isWithinReachOfExport(Binder *binder, const ModelParameter *parameter) {
  MlirOperation around = mlirOperationGetParentOperation(parameter->owner);
  // A function that others refer to may be unable to take the export as an argument.
  if (!typeMayBeExtern(parameter->type) ||
      (parameter->argument.ptr && opTableModelDialect() && isReferenced(binder, parameter->owner)))
    return false;
  if (!parameter->attributeName.ptr)
    return opIsModule(around);
  while (!bridgeOpIsSymbolTable(around))
    around = mlirOperationGetParentOperation(around);
  return opIsModule(around) && opIsWeightConstant(parameter->owner) &&
         mlirAttributeIsNull(mlirRankedTensorTypeGetEncoding(parameter->type));
}

Status fetchValue(Binder *binder, ModelParameter *parameter) {
  Session *session = binder->session;
  ptrdiff_t position = binder->matching.matches[parameter->wanted].position;
  PrerunTensor tensor;
  Buffer *owner;
  if (binder->matching.matches[parameter->wanted].kind != MATCH_NAME)
    storeGiveName(session->parameters, parameter->name, position);
  TRY(storeFetch(session->parameters, parameter->name, parameter->type, parameter->location,
                 &tensor, &owner));
  bool isConverted = storeFit(session->parameters, position, parameter->type) == FIT_CONVERTED;
  bool isInPlace = parameter->attributeName.ptr, isVector = mlirTypeIsAVector(parameter->type);
  MlirType type = literalType(parameter->type, tensor.rank, tensor.shape);
  bool keepsElements = mlirTypeEqual(elementTypeOf(type), elementTypeOf(parameter->type));
  if (isInPlace && !isVector && keepsElements)
    type = parameter->type;
  bool mayBeResource =
      !isVector && isLargeTensor(type) &&
      (mlirValueIsNull(valueOf(parameter)) || !valueMustBeLiteral(valueOf(parameter)));
  parameter->awaitsExport = mayBeResource && isWithinReachOfExport(binder, parameter) &&
                            isExporting(&session->options) && writerAcceptsType(type) &&
                            keepsElements;
  // An overlay depends on what stays inline, and shape refinement may read a table of sizes.
  if (!parameter->awaitsExport ||
      (elementOf(type).kind == ELEMENT_INTEGER && elementOf(type).bits >= 32))
    storeMarkInput(session->parameters, parameter->name);
  bool isLiteral = !parameter->awaitsExport && !(mayBeResource && lowersAsResource(type));
  ValueKey key = {position, type,
                  parameter->awaitsExport && (uintptr_t)tensor.data % elementOf(type).size};
  parameter->value = isLiteral ? mlirAttributeGetNull() : hmget(binder->values, key);
  if (!mlirAttributeIsNull(parameter->value))
    return STATUS_OK;
  if (isConverted)
    TRY(checkRange(binder, parameter, &tensor, owner));
  if (isLiteral) {
    TRY(makeLiteral(parameter, type, &tensor, owner, isConverted));
    reportNameLiteral(session->report, parameter->value, parameter->location, parameter->name);
    return STATUS_OK;
  }
  MlirStringRef resourceKey = resourceKeyFor(session, parameter->name);
  parameter->value =
      isConverted ? resourceDefer(type, resourceKey, &tensor, owner, convertFloats)
                  : (parameter->awaitsExport ? attributeFromMisalignedBuffer : attributeFromBuffer)(
                        type, resourceKey, tensor.data, owner);
  if (mlirAttributeIsNull(parameter->value))
    return failForMemory(parameter->location, parameter->name);
  hmput(binder->values, key, parameter->value);
  hmput(session->parameterNames, parameter->value, parameter->name);
  return STATUS_OK;
}

static Status fillResourcesOf(Session *session, MlirOperation op) {
  MlirNamedAttribute *resources = findStrippedResources(op);
  Status status = STATUS_OK;
  for (ptrdiff_t i = 0; isOk(status) && i < arrlen(resources); ++i)
    if (failed(resourceFill(resources[i].attribute)))
      status = failForMemory(mlirOperationGetLocation(op),
                             hmget(session->parameterNames, resources[i].attribute));
  arrfree(resources);
  return status;
}

Status finishConversions(Session *session, Status status) {
  bool hasDeferred = false;
  for (ptrdiff_t i = 0; !hasDeferred && i < hmlen(session->parameterNames); ++i)
    hasDeferred = resourceIsDeferred(session->parameterNames[i].key);
  if (!hasDeferred)
    return status;
  // A tool drops the module of a run that has failed, but an embedder still has it.
  Status filling = session->isInTool ? status : STATUS_OK;
  FOR_EACH_NESTED_OP (op, session->module) {
    filling = isOk(filling) ? fillResourcesOf(session, op) : filling;
  }
  for (ptrdiff_t i = 0; i < hmlen(session->parameterNames); ++i)
    resourceAbandon(session->parameterNames[i].key);
  return firstFailure(status, filling);
}
