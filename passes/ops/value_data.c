// The public queries that read the data behind a value.

#include "capi/core/attribute_data.h"
#include "capi/core/data_type.h"
#include "capi/core/tensor.h"
#include "capi/parameters/dlpack.h"
#include "capi/parameters/store.h"
#include "passes/ops/table.h"
#include "passes/ops/weights.h"
#include "prerun-c/Value.h"

/// No verifier compares the type of a global with that of its value.
static Status checkGlobalValue(const ParameterSource *source, MlirValue value,
                               const PrerunTensor *tensor) {
  MlirType type = mlirValueGetType(value), own = attributeValueType(source->attribute);
  Element wanted = elementOf(type), actual = elementOf(own);
  bool matches =
      actual.kind == wanted.kind && actual.bits == wanted.bits &&
      (actual.kind == ELEMENT_INTEGER || mlirTypeEqual(storedTypeOf(own), storedTypeOf(type)));
  if (matches && typeTakesShape(type, tensor))
    return STATUS_OK;
  char *ownText = typeToText(own), *text = typeToText(type);
  errorAt(mlirValueGetLocation(value), "global '%.*s' holds %s, but is declared as %s",
          REF_ARGS(source->name), ownText, text);
  free(text);
  free(ownText);
  return STATUS_ERROR;
}

/// Reads the data from the source's attribute, or else from the store, which may be null. The
/// caller releases `*owner` whatever the status.
static PrerunParameterStatus readData(MlirValue value, const ParameterSource *source,
                                      PrerunParameterStore store, PrerunTensor *tensor,
                                      Buffer **owner) {
  MlirLocation location = mlirValueGetLocation(value);
  if (mlirAttributeIsNull(source->attribute)) {
    Buffer *lent;
    if (prerunParameterStoreIsNull(store))
      return PRERUN_PARAMETER_NO_DATA;
    if (failed(storeFetch(store, source->name, mlirValueGetType(value), location, tensor, &lent)))
      return PRERUN_PARAMETER_ERROR;
    *owner = bufferRetain(lent);
    return PRERUN_PARAMETER_FOUND;
  }
  Status status = attributeReadData(source->attribute, location, tensor, owner);
  if (status.reason == REASON_MEMORY)
    status = errorAt(location, "there is no memory for the data of this constant");
  if (status.code == CODE_STAYS)
    return PRERUN_PARAMETER_NO_DATA;
  if (isOk(status) && !mlirOperationIsNull(source->global))
    status = checkGlobalValue(source, value, tensor);
  return isOk(status) ? PRERUN_PARAMETER_FOUND : PRERUN_PARAMETER_ERROR;
}

PrerunParameterStatus prerunValueGetParameter(MlirValue value, PrerunParameterStore store,
                                              PrerunParameter *parameter) {
  *parameter = (PrerunParameter){.name = ref("")};
  if (mlirValueIsNull(value))
    return PRERUN_PARAMETER_ERROR;
  ParameterSource source;
  BridgeSymbolCache *symbols = bridgeSymbolCacheCreate();
  opTableOpen(mlirTypeGetContext(mlirValueGetType(value)));
  bool isParameter = valueFindSource(value, symbols, &source);
  opTableClose();
  bridgeSymbolCacheDestroy(symbols);
  if (!isParameter)
    return PRERUN_PARAMETER_NONE;
  parameter->name = source.name;

  PrerunTensor tensor;
  Buffer *owner = NULL;
  PrerunParameterStatus status = readData(value, &source, store, &tensor, &owner);
  if (status == PRERUN_PARAMETER_FOUND)
    *parameter = (PrerunParameter){source.name, tensor, owner};
  else
    bufferRelease(owner);
  return status;
}

void prerunParameterRelease(PrerunParameter *parameter) {
  bufferRelease(parameter->owner);
  parameter->owner = parameter->tensor.data = NULL;
}

/// As prerunValueGetParameter, but data that DLPack cannot be given is an error too.
static Status findData(MlirValue value, PrerunParameterStore store, PrerunParameter *parameter) {
  if (prerunValueGetDataType(value) == PRERUN_UNDEFINED)
    return STATUS_ERROR;
  PrerunParameterStatus status = prerunValueGetParameter(value, store, parameter);
  if (status == PRERUN_PARAMETER_NO_DATA || status == PRERUN_PARAMETER_NONE)
    return errorAt(mlirValueGetLocation(value), "this value has no data");
  return status == PRERUN_PARAMETER_FOUND ? STATUS_OK : STATUS_ERROR;
}

DLManagedTensor *prerunValueGetDLPack(MlirValue value, PrerunParameterStore store) {
  PrerunParameter parameter = {0};
  DLManagedTensor *dlpack = NULL;
  if (isOk(findData(value, store, &parameter)))
    dlpack = tensorCopyAsDLPack(parameter.tensor, mlirValueGetLocation(value));
  prerunParameterRelease(&parameter);
  return dlpack;
}

DLManagedTensorVersioned *prerunValueGetDLPackVersioned(MlirValue value,
                                                        PrerunParameterStore store) {
  PrerunParameter parameter = {0};
  DLManagedTensorVersioned *dlpack = NULL;
  if (isOk(findData(value, store, &parameter)))
    dlpack = tensorShareAsDLPack(parameter.tensor, parameter.owner, mlirValueGetLocation(value));
  prerunParameterRelease(&parameter);
  return dlpack;
}
