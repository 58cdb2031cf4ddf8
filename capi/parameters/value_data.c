#include "capi/parameters/value_data.h"

#include "capi/core/data_type.h"
#include "capi/core/globals.h"
#include "capi/core/tensor.h"
#include "capi/parameters/store.h"
#include "prerun-c/Value.h"

static MlirStringRef resourceKey(MlirAttribute attribute) {
  if (!mlirAttributeIsADenseResourceElements(attribute))
    return ref("");
  // The printer gives this one key to every resource that it leaves out.
  MlirStringRef key = bridgeResourceGetName(attribute);
  return refEquals(key, "__elided__") ? ref("") : key;
}

bool valueFindSource(MlirValue value, BridgeSymbolCache *symbols, ParameterSource *source) {
  *source = (ParameterSource){.name = ref("")};
  MlirOperation op = definingOp(value);
  if (mlirOperationIsNull(op)) {
    MlirAttribute name = argumentParameterName(value);
    if (mlirAttributeIsNull(name))
      return false;
    source->name = mlirStringAttrGetValue(name);
    return true;
  }
  if (bridgeOpIsConstantLike(op)) {
    source->attribute = bridgeOpGetConstantValue(op);
    if (mlirAttributeIsNull(source->attribute))
      return false;
    source->name = resourceKey(source->attribute);
    return true;
  }
  source->global = loadedImmutableGlobal(op, symbols);
  if (mlirOperationIsNull(source->global))
    return false;
  source->name = symbolName(source->global);
  if (!globalIsExtern(source->global))
    source->attribute = opAttribute(source->global, "value");
  return true;
}

/// No verifier compares the type of a global with that of its value.
static bool checkGlobalValue(const ParameterSource *source, MlirValue value,
                             const PrerunTensor *tensor) {
  MlirType type = mlirValueGetType(value);
  Element wanted = elementOf(type);
  MlirType own = scalarAttributeType(source->attribute);
  if (mlirTypeIsNull(own))
    own = mlirAttributeGetType(source->attribute);
  Element actual = elementOf(own);
  bool matches =
      actual.kind == wanted.kind && actual.bits == wanted.bits &&
      (actual.kind == ELEMENT_INTEGER || mlirTypeEqual(storedTypeOf(own), storedTypeOf(type)));
  if (matches && typeTakesShape(type, tensor))
    return true;
  char *ownText = typeToText(own), *text = typeToText(type);
  errorAt(mlirValueGetLocation(value), "global '%.*s' holds %s, but is declared as %s",
          REF_ARGS(source->name), ownText, text);
  free(text);
  free(ownText);
  return false;
}

/// As attributeReadData, for a value and its source. External data is DATA_ELIDED if `store` is
/// null. Data that the store lacks, or that does not match the value's type, is DATA_MALFORMED.
static DataStatus valueReadData(MlirValue value, const ParameterSource *source,
                                PrerunParameterStore store, PrerunTensor *tensor, Buffer **owner) {
  *owner = NULL;
  MlirLocation location = mlirValueGetLocation(value);
  if (mlirAttributeIsNull(source->attribute)) {
    if (prerunParameterStoreIsNull(store))
      return DATA_ELIDED;
    if (!storeFetch(store, source->name, mlirValueGetType(value), location, tensor, owner))
      return DATA_MALFORMED;
    bufferRetain(*owner);
    return DATA_READ;
  }
  DataStatus status = attributeReadData(source->attribute, location, tensor, owner);
  if (status != DATA_READ || mlirOperationIsNull(source->global) ||
      checkGlobalValue(source, value, tensor))
    return status;
  bufferRelease(*owner);
  *owner = NULL;
  return DATA_MALFORMED;
}

PrerunParameterStatus prerunValueGetParameter(MlirValue value, PrerunParameterStore store,
                                              PrerunParameter *parameter) {
  *parameter = (PrerunParameter){.name = ref("")};
  if (mlirValueIsNull(value))
    return PRERUN_PARAMETER_ERROR;
  ParameterSource source;
  BridgeSymbolCache *symbols = bridgeSymbolCacheCreate();
  bool isParameter = valueFindSource(value, symbols, &source);
  bridgeSymbolCacheDestroy(symbols);
  if (!isParameter)
    return PRERUN_PARAMETER_NONE;
  parameter->name = source.name;

  PrerunTensor tensor;
  Buffer *owner;
  DataStatus status = valueReadData(value, &source, store, &tensor, &owner);
  if (status == DATA_ELIDED || status == DATA_UNSUPPORTED)
    return PRERUN_PARAMETER_NO_DATA;
  if (status == DATA_NO_MEMORY)
    errorAt(mlirValueGetLocation(value), "there is no memory for the data of this constant");
  if (status != DATA_READ)
    return PRERUN_PARAMETER_ERROR;
  parameter->tensor = tensor;
  parameter->owner = owner;
  return PRERUN_PARAMETER_FOUND;
}

void prerunParameterRelease(PrerunParameter *parameter) {
  bufferRelease(parameter->owner);
  parameter->owner = parameter->tensor.data = NULL;
}
