#include "passes/transforms/fold/export_fingerprint.h"

#include "capi/core/attribute_data.h"
#include "capi/core/tensor.h"
#include "capi/parameters/shard_index.h"
#include "passes/plan/fingerprints.h"

static bool fitsSignless64(MlirType type) {
  return mlirTypeIsAIndex(type) ||
         (mlirIntegerTypeIsSignless(type) && mlirIntegerTypeGetWidth(type) <= 64);
}

uint64_t hashOfAttribute(MlirAttribute attribute) {
  MlirStringRef bytes;
  if (mlirAttributeIsNull(attribute))
    return 0;
  if (mlirAttributeIsADenseResourceElements(attribute))
    return bridgeResourceGetBytes(attribute, &bytes) ? hashSample(bytes.data, bytes.length) : 0;
  if (mlirAttributeIsADenseIntElements(attribute) || mlirAttributeIsADenseFPElements(attribute)) {
    bytes = bridgeDenseGetBytes(attribute);
    return hashSample(bytes.data, bytes.length);
  }
  // A module may have millions of these, and attributeReadData would make a tensor of each.
  if (mlirAttributeIsAFloat(attribute)) {
    double number = mlirFloatAttrGetValueDouble(attribute);
    return hashBytes(&number, sizeof number, 0);
  }
  if (mlirAttributeIsAInteger(attribute) && fitsSignless64(mlirAttributeGetType(attribute))) {
    int64_t number = mlirIntegerAttrGetValueInt(attribute);
    return hashBytes(&number, sizeof number, 0);
  }
  PrerunTensor scalar;
  Buffer *owner;
  if (mlirTypeIsNull(scalarAttributeType(attribute)) ||
      failed(attributeReadData(attribute, (MlirLocation){NULL}, &scalar, &owner)))
    return 0;
  uint64_t hash = hashSample(scalar.data, (size_t)tensorByteSize(&scalar));
  bufferRelease(owner);
  return hash;
}

uint64_t hashOfResult(const Result *result) {
  const Value *value = result->value;
  int64_t count = result->data ? shapeElements(&value->shape) : 1;
  const char *data = result->data ? result->data : (const char *)value->splat.bytes;
  return hashSample(data, (size_t)(count * value->size)) * arrlenu(result->places);
}

static uint64_t hashOfTensor(const ExportedTensor *tensor) {
  PrerunTensor layout;
  tensorOfType(tensor->type, &layout);
  uint64_t hash = hashBytes(tensor->name.data, tensor->name.length,
                            tensor->sampleHash + 2 * (uint64_t)layout.dataType + tensor->isInBase);
  return hashBytes(layout.shape, (size_t)layout.rank * sizeof(int64_t), hash);
}

char *fingerprintOfExport(const Session *session, const ExportedTensor *tensors,
                          uint64_t inlineHash, bool hasFolded) {
  const char *path = session->options.exportPath;
  uint64_t tensorHash = 0;
  bool writesTensor = false;
  for (ptrdiff_t i = 0; i < arrlen(tensors); ++i) {
    tensorHash += hashOfTensor(&tensors[i]);
    writesTensor |= !tensors[i].isInBase;
  }
  // An index without tensors has no shard to hold the metadata.
  if (!*path || !tensors || (!writesTensor && pathEndsWith(path, INDEX_SUFFIX)))
    return duplicateText("");
  char *head = hashToText(tensorHash), *tail = hashToText(inlineHash);
  // A second run must change nothing, although the stages after the first's fold added constants.
  MlirStringRef earlier = fingerprintAround(session->module);
  char *text = !hasFolded && refStartsWith(earlier, head) ? refToText(earlier)
                                                          : formatText("%s%s", head, tail);
  free(head);
  free(tail);
  return text;
}
