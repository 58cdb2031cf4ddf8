#include "passes/transforms/fold/export_fingerprint.h"

#include "capi/core/attribute_data.h"
#include "capi/core/data_type.h"
#include "capi/core/deferred_resource.h"
#include "capi/core/tensor.h"
#include "capi/parameters/shard_index.h"
#include "passes/ops/roles.h"
#include "passes/ops/weights.h"
#include "passes/plan/fingerprints.h"

static uint64_t hashText(MlirStringRef text, uint64_t hash) {
  return hashBytes(text.data, text.length, hash);
}

static uint64_t hashAttribute(MlirAttribute attribute, uint64_t hash) {
  MlirStringRef bytes;
  if (mlirAttributeIsNull(attribute))
    return hash;
  // A converted weight that stays inline needs its blob in any case.
  if (mlirAttributeIsADenseResourceElements(attribute))
    return isOk(resourceFill(attribute)) && bridgeResourceGetBytes(attribute, &bytes)
               ? hashText(bytes, hash)
               : hash;
  if (mlirAttributeIsADenseIntElements(attribute) || mlirAttributeIsADenseFPElements(attribute) ||
      (mlirAttributeIsADenseElements(attribute) &&
       mlirTypeIsAComplex(elementTypeOf(mlirAttributeGetType(attribute)))))
    return hashText(bridgeDenseGetBytes(attribute), hash);
  // A module may have millions of these, and attributeReadData would make a tensor of each.
  if (mlirAttributeIsAFloat(attribute)) {
    double number = mlirFloatAttrGetValueDouble(attribute);
    return hashBytes(&number, sizeof number, hash);
  }
  if (mlirAttributeIsAInteger(attribute) && typeIsMachineInteger(mlirAttributeGetType(attribute))) {
    int64_t number = mlirIntegerAttrGetValueInt(attribute);
    return hashBytes(&number, sizeof number, hash);
  }
  PrerunTensor scalar;
  Buffer *owner;
  if (mlirTypeIsNull(scalarAttributeType(attribute)) ||
      failed(attributeReadData(attribute, (MlirLocation){NULL}, &scalar, &owner)))
    return hash;
  hash = hashBytes(scalar.data, (size_t)tensorByteSize(&scalar), hash);
  bufferRelease(owner);
  return hash;
}

uint64_t hashOp(MlirOperation op, uint64_t hash) {
  intptr_t counts[] = {mlirOperationGetNumOperands(op), mlirOperationGetNumResults(op)};
  hash = hashBytes(counts, sizeof counts, hash);
  if (opIsWeightConstant(op))
    return hashAttribute(bridgeOpGetConstantValue(op), hash);
  // A parameter may be bound to any attribute of an op without operands.
  if (mlirOperationGetNumOperands(op) || mlirOperationGetNumRegions(op))
    return hash;
  const MlirAttribute parts[] = {bridgeOpGetProperties(op), bridgeOpGetDiscardableAttributes(op)};
  for (size_t p = 0; p < COUNT_OF(parts); ++p)
    for (intptr_t i = 0;
         mlirAttributeIsADictionary(parts[p]) && i < mlirDictionaryAttrGetNumElements(parts[p]);
         ++i)
      hash = hashAttribute(mlirDictionaryAttrGetElement(parts[p], i).attribute, hash);
  return hash;
}

uint64_t hashResult(const Result *result, uint64_t hash) {
  hash = hashBytes(result->places, arrlenu(result->places) * sizeof(int), hash);
  if (result->form == FORM_EXPORTED)
    return hashText(result->name, hash);
  const Value *value = result->value;
  int64_t count = result->data ? shapeElements(&value->shape) : 1;
  const char *data = result->data ? result->data : (const char *)value->splat.bytes;
  return hashBytes(data, (size_t)(count * value->size), hash);
}

char *fingerprintOfExport(const Session *session, const ExportedTensor *tensors,
                          ModuleDigest module) {
  const char *path = session->options.exportPath;
  TensorSums sums = {0};
  bool writesTensor = false;
  for (ptrdiff_t i = 0; i < arrlen(tensors); ++i) {
    tensorSumsAdd(&sums, tensors[i].name.data, bytesOfType(tensors[i].type), tensors[i].sampleHash);
    writesTensor |= !tensors[i].isInBase;
  }
  // An index without tensors has no shard to hold the metadata.
  if (!tensors || (!writesTensor && pathEndsWith(path, INDEX_SUFFIX)))
    return duplicateText("");
  char *head = tensorSumsToText(sums), *tail = hashToText(module.hash);
  // A second run must change nothing, although the stages after the first's fold added constants.
  MlirStringRef earlier = fingerprintAround(session->module);
  bool isKept = !module.hasFolded && refStartsWith(earlier, head) &&
                earlier.length == strlen(head) + strlen(tail);
  char *text = isKept ? refToText(earlier) : formatText("%s%s", head, tail);
  free(head);
  free(tail);
  return text;
}
