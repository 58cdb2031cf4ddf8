#include "capi/core/attribute_data.h"

#include "capi/core/deferred_resource.h"
#include "capi/core/narrow.h"
#include "capi/core/tensor.h"

#include "capi/bridge/newer_api.h"

#include <inttypes.h>

/// Zeros, aligned for any element: the data of an empty tensor, or of a splat of zero.
static _Alignas(16) const char zeros[16];

/// MLIR rounds an element up to whole bytes, where the host rounds it up to a power of two.
static size_t sizeInMlir(Element element) { return (element.bits + 7U) / 8; }

/// Copies `count` elements between two sizes, cutting or zero-extending each.
static void resizeElements(char *to, size_t toSize, const char *from, size_t fromSize,
                           size_t count) {
  if (toSize == fromSize) {
    memcpy(to, from, count * toSize);
    return;
  }
  for (size_t i = 0; i < count; ++i) {
    uint64_t value = 0;
    memcpy(&value, from + i * fromSize, fromSize);
    memcpy(to + i * toSize, &value, toSize);
  }
}

static void makeSplat(PrerunTensor *tensor) { memset(tensor->strides, 0, sizeof tensor->strides); }

static Status view(const void *data, size_t size, PrerunTensor *tensor, Buffer **owner) {
  *owner = bufferBorrow(size ? data : zeros, size, NULL, NULL);
  tensor->data = (*owner)->data;
  return STATUS_OK;
}

static bool allocateData(size_t size, PrerunTensor *tensor, Buffer **owner) {
  *owner = bufferAllocate(size);
  tensor->data = *owner ? (*owner)->data : NULL;
  return *owner != NULL;
}

/// Reads `count` elements of `type` that take whole bytes each.
static Status readBytes(MlirType type, const char *bytes, size_t count, PrerunTensor *tensor,
                        Buffer **owner) {
  Element element = elementOf(type);
  if (element.kind == ELEMENT_COMPLEX)
    return readBytes(mlirComplexTypeGetElementType(elementTypeOf(type)), bytes, 2 * count, tensor,
                     owner);
  if (count == 0 || (sizeInMlir(element) == element.size && !hasStrayBits(bytes, count, element)))
    return view(bytes, count * element.size, tensor, owner);
  if (!allocateData(count * element.size, tensor, owner))
    return staysFor(REASON_MEMORY);
  resizeElements(tensor->data, element.size, bytes, sizeInMlir(element), count);
  clearStrayBits(tensor->data, count, element);
  return STATUS_OK;
}

static Status readDense(MlirAttribute dense, PrerunTensor *tensor, Buffer **owner) {
  MlirType type = mlirAttributeGetType(dense);
  if (!mlirTypeIDEqual(mlirAttributeGetTypeID(dense), mlirDenseIntOrFPElementsAttrGetTypeID()) ||
      !tensorOfType(type, tensor))
    return staysFor(REASON_UNSUPPORTED_TYPE);
  size_t count = (size_t)prerunTensorGetNumElements(tensor);
  if (count && mlirDenseElementsAttrIsSplat(dense)) {
    makeSplat(tensor);
    count = 1;
  }
  const char *bytes = bridgeDenseGetBytes(dense).data;
  if (tensor->dataType != PRERUN_BOOL)
    return readBytes(type, bytes, count, tensor, owner);
  if (!allocateData(count, tensor, owner))
    return staysFor(REASON_MEMORY);
  unpackBits(tensor->data, bytes, count, 1);
  return STATUS_OK;
}

Status attributeCheckSize(MlirAttribute attribute, MlirLocation location) {
  MlirStringRef blob;
  if (mlirAttributeIsNull(attribute) || !mlirAttributeIsADenseResourceElements(attribute) ||
      !bridgeResourceGetBytes(attribute, &blob))
    return STATUS_OK;
  MlirType type = mlirAttributeGetType(attribute);
  Element element = elementOf(type);
  if (element.kind == ELEMENT_NONE || !typeHasStaticShape(type))
    return STATUS_OK;
  int64_t needed = saturatingMultiply(typeElementCount(type), (int64_t)sizeInMlir(element));
  if ((size_t)needed == blob.length)
    return STATUS_OK;
  char *text = typeToText(type);
  errorAt(location, "resource '%.*s' holds %zu bytes, but %s takes %s%" PRId64,
          REF_ARGS(bridgeResourceGetName(attribute)), blob.length, text,
          needed == INT64_MAX ? "at least " : "", needed);
  free(text);
  return STATUS_ERROR;
}

static Status readResource(MlirAttribute resource, MlirLocation location, PrerunTensor *tensor,
                           Buffer **owner) {
  MlirStringRef blob;
  MlirType type = mlirAttributeGetType(resource);
  TRY(resourceFill(resource));
  if (!bridgeResourceGetBytes(resource, &blob))
    return staysFor(REASON_ELIDED);
  TRY(attributeCheckSize(resource, location));
  if (!tensorOfType(type, tensor))
    return staysFor(REASON_UNSUPPORTED_TYPE);
  return readBytes(type, blob.data, (size_t)prerunTensorGetNumElements(tensor), tensor, owner);
}

/// False if a coordinate is out of range.
static bool scatter(const PrerunTensor *indices, const PrerunTensor *values, PrerunTensor *tensor) {
  int64_t size = (int64_t)prerunDataTypeGetSize(tensor->dataType);
  // Backwards, since MLIR takes the first of several entries for one position.
  for (int64_t entry = prerunTensorGetNumElements(values) - 1; entry >= 0; --entry) {
    int64_t coordinates[PRERUN_MAX_RANK] = {0}, offset = 0;
    tensorGather(indices, entry * tensor->rank, tensor->rank, coordinates);
    for (int d = 0; d < tensor->rank; ++d) {
      if (coordinates[d] < 0 || coordinates[d] >= tensor->shape[d])
        return false;
      offset += coordinates[d] * tensor->strides[d];
    }
    tensorGather(values, entry, 1, (char *)tensor->data + offset * size);
  }
  return true;
}

static void freeData(Buffer *buffer) { free(buffer->data); }

static Status expandSparse(const PrerunTensor *indices, const PrerunTensor *values,
                           PrerunTensor *tensor, Buffer **owner) {
  int64_t entries = prerunTensorGetNumElements(values);
  size_t size = (size_t)tensorByteSize(tensor);
  if (entries == 0 || size == 0) {
    makeSplat(tensor);
    return view(zeros, sizeof zeros, tensor, owner);
  }
  if (prerunDataTypeGetSize(indices->dataType) != sizeof(int64_t) ||
      values->dataType != tensor->dataType ||
      prerunTensorGetNumElements(indices) != saturatingMultiply(entries, tensor->rank))
    return staysFor(REASON_UNSUPPORTED_TYPE);
  // calloc, so that only the pages that hold an entry take memory.
  tensor->data = calloc(size, 1);
  if (!tensor->data)
    return staysFor(REASON_MEMORY);
  if (!scatter(indices, values, tensor)) {
    free(tensor->data);
    return staysFor(REASON_UNSUPPORTED_TYPE);
  }
  *owner = bufferBorrow(tensor->data, size, freeData, NULL);
  return STATUS_OK;
}

static Status readSparse(MlirAttribute sparse, PrerunTensor *tensor, Buffer **owner) {
  // f8E8M0FNU has no zero to stand between the entries.
  if (!tensorOfType(mlirAttributeGetType(sparse), tensor) ||
      tensor->dataType == PRERUN_FLOAT8_E8M0FNU)
    return staysFor(REASON_UNSUPPORTED_TYPE);
  PrerunTensor indices, values;
  Buffer *indicesOwner = NULL, *valuesOwner = NULL;
  Status status = readDense(mlirSparseElementsAttrGetIndices(sparse), &indices, &indicesOwner);
  if (isOk(status))
    status = readDense(mlirSparseElementsAttrGetValues(sparse), &values, &valuesOwner);
  if (isOk(status))
    status = expandSparse(&indices, &values, tensor, owner);
  bufferRelease(indicesOwner);
  bufferRelease(valuesOwner);
  return status;
}

MlirType scalarAttributeType(MlirAttribute attribute) {
  if (mlirAttributeIsNull(attribute))
    return (MlirType){NULL};
  if (mlirAttributeIsAInteger(attribute) || mlirAttributeIsAFloat(attribute) ||
      mlirAttributeIsAComplex(attribute))
    return mlirAttributeGetType(attribute);
  if (mlirAttributeIsAArray(attribute) && mlirArrayAttrGetNumElements(attribute) == 2) {
    MlirAttribute real = mlirArrayAttrGetElement(attribute, 0);
    MlirAttribute imaginary = mlirArrayAttrGetElement(attribute, 1);
    if (mlirAttributeIsAFloat(real) && mlirAttributeIsAFloat(imaginary) &&
        mlirTypeEqual(mlirAttributeGetType(real), mlirAttributeGetType(imaginary)))
      return mlirComplexTypeGet(mlirAttributeGetType(real));
  }
  return (MlirType){NULL};
}

static MlirAttribute pairOfComplexNumber(MlirAttribute number) {
  MlirContext context = mlirAttributeGetContext(number);
  MlirType part = mlirComplexTypeGetElementType(mlirAttributeGetType(number));
  MlirAttribute pair[] = {
      mlirFloatAttrDoubleGet(context, part, mlirComplexAttrGetRealDouble(number)),
      mlirFloatAttrDoubleGet(context, part, mlirComplexAttrGetImagDouble(number))};
  return mlirArrayAttrGet(context, 2, pair);
}

// Scalars go both ways through dense elements of rank 0, since the C API gives a float's exact
// bits in no other way.
static Status readScalar(MlirAttribute scalar, PrerunTensor *tensor, Buffer **owner) {
  MlirType type = scalarAttributeType(scalar);
  if (mlirTypeIsNull(type) || elementOf(type).kind == ELEMENT_NONE)
    return staysFor(REASON_UNSUPPORTED_TYPE);
  if (mlirAttributeIsAComplex(scalar))
    scalar = pairOfComplexNumber(scalar);
  return readDense(mlirDenseElementsAttrSplatGet(rankZeroType(type), scalar), tensor, owner);
}

Status attributeReadData(MlirAttribute attribute, MlirLocation location, PrerunTensor *tensor,
                         Buffer **owner) {
  *owner = NULL;
  if (mlirAttributeIsNull(attribute))
    return staysFor(REASON_UNSUPPORTED_TYPE);
  if (mlirAttributeIsADenseElements(attribute))
    return readDense(attribute, tensor, owner);
  if (mlirAttributeIsADenseResourceElements(attribute))
    return readResource(attribute, location, tensor, owner);
  if (mlirAttributeIsASparseElements(attribute))
    return readSparse(attribute, tensor, owner);
  return readScalar(attribute, tensor, owner);
}

MlirAttribute attributeFromData(MlirType type, const void *data, bool isSplat) {
  if (!mlirTypeIsAShaped(type))
    return mlirDenseElementsAttrGetSplatValue(attributeFromData(rankZeroType(type), data, true));
  Element element = elementOf(type);
  size_t count = (size_t)typeElementCount(type);
  if (count == 0)
    return mlirDenseElementsAttrRawBufferGet(type, 0, zeros);
  if (isSplat)
    count = 1;
  if (element.bits == 1 && count == 1)
    return mlirDenseElementsAttrRawBufferGet(type, 1, *(const char *)data ? "\xff" : zeros);
  if (element.bits > 1 && sizeInMlir(element) == element.size)
    return mlirDenseElementsAttrRawBufferGet(type, count * element.size, data);

  size_t size = element.bits == 1 ? (count + 7) / 8 : count * sizeInMlir(element);
  char *raw = allocate(size, 1);
  if (element.bits == 1)
    packBits(raw, data, count, 1);
  else
    resizeElements(raw, sizeInMlir(element), data, element.size, count);
  MlirAttribute dense = mlirDenseElementsAttrRawBufferGet(type, size, raw);
  free(raw);
  return dense;
}

static void releaseBlob(void *owner, const void *data, size_t size, size_t alignment) {
  (void)data, (void)size, (void)alignment;
  bufferRelease(owner);
}

MlirAttribute attributeFromBuffer(MlirType type, MlirStringRef name, const void *data,
                                  Buffer *owner) {
  Element element = elementOf(type);
  size_t count = (size_t)typeElementCount(type), size = count * sizeInMlir(element);
  size_t alignment = element.kind == ELEMENT_COMPLEX ? element.size / 2U : element.size;
  // Stock passes read a blob through typed pointers.
  if (sizeInMlir(element) == element.size && (uintptr_t)data % alignment == 0) {
    bufferRetain(owner);
  } else {
    owner = bufferAllocate(size);
    if (!owner)
      return mlirAttributeGetNull();
    resizeElements(owner->data, sizeInMlir(element), data, element.size, count);
    data = owner->data;
  }
  return mlirUnmanagedDenseResourceElementsAttrGet(type, name, (void *)data, size, alignment, false,
                                                   releaseBlob, owner);
}

MlirAttribute attributeFromMisalignedBuffer(MlirType type, MlirStringRef name, const void *data,
                                            Buffer *owner) {
  size_t size = elementOf(type).size;
  if ((uintptr_t)data % size == 0)
    return attributeFromBuffer(type, name, data, owner);
  return mlirUnmanagedDenseResourceElementsAttrGet(type, name, (void *)data,
                                                   (size_t)typeElementCount(type) * size, 1, false,
                                                   releaseBlob, bufferRetain(owner));
}
