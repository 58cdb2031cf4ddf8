#include "capi/core/tensor.h"

#include "capi/core/data_type.h"
#include "capi/core/ir.h"

#include <inttypes.h>

PrerunTensor prerunTensorGet(PrerunDataType dataType, int rank, const int64_t *shape, void *data) {
  PrerunTensor tensor = {.dataType = dataType, .rank = rank, .data = data};
  if (rank < 0 || rank > PRERUN_MAX_RANK)
    return (PrerunTensor){.dataType = PRERUN_UNDEFINED};
  int64_t stride = 1;
  for (int d = rank - 1; d >= 0; --d) {
    tensor.shape[d] = shape[d];
    tensor.strides[d] = stride;
    stride = saturatingMultiply(stride, shape[d]);
  }
  return tensor;
}

int64_t prerunTensorGetNumElements(const PrerunTensor *tensor) {
  int64_t count = 1;
  for (int d = 0; d < tensor->rank; ++d)
    count = saturatingMultiply(count, tensor->shape[d]);
  return count;
}

bool prerunTensorIsContiguous(const PrerunTensor *tensor) {
  int64_t stride = 1;
  for (int d = tensor->rank - 1; d >= 0; --d) {
    if (tensor->shape[d] != 1 && tensor->strides[d] != stride)
      return prerunTensorGetNumElements(tensor) == 0;
    stride = saturatingMultiply(stride, tensor->shape[d]);
  }
  return true;
}

int64_t tensorByteSize(const PrerunTensor *tensor) {
  return saturatingMultiply(prerunTensorGetNumElements(tensor),
                            (int64_t)prerunDataTypeGetSize(tensor->dataType));
}

bool tensorOfType(MlirType type, PrerunTensor *tensor) {
  Element element = elementOf(type);
  if (element.kind == ELEMENT_NONE || !typeHasStaticShape(type) ||
      (mlirTypeIsAVector(type) && mlirVectorTypeIsScalable(type)))
    return false;
  int64_t rank = mlirTypeIsAShaped(type) ? mlirShapedTypeGetRank(type) : 0;
  if (rank > PRERUN_MAX_RANK)
    return false;
  int64_t shape[PRERUN_MAX_RANK];
  for (int d = 0; d < rank; ++d)
    shape[d] = mlirShapedTypeGetDimSize(type, d);
  *tensor = prerunTensorGet(element.storage, (int)rank, shape, NULL);
  return tensorByteSize(tensor) < INT64_MAX;
}

bool typeTakesShape(MlirType type, const PrerunTensor *tensor) {
  if (!mlirTypeIsAShaped(type))
    return tensor->rank == 0;
  if (!mlirShapedTypeHasRank(type))
    return true;
  if (mlirShapedTypeGetRank(type) != tensor->rank)
    return false;
  for (int d = 0; d < tensor->rank; ++d)
    if (!mlirShapedTypeIsDynamicDim(type, d) &&
        mlirShapedTypeGetDimSize(type, d) != tensor->shape[d])
      return false;
  return true;
}

Status checkShape(int rank, const int64_t *shape, MlirLocation location) {
  if (rank < 0 || rank > PRERUN_MAX_RANK)
    return errorAt(location, "a tensor has rank %d, and the limit is %d", rank, PRERUN_MAX_RANK);
  for (int d = 0; d < rank; ++d)
    if (shape[d] < 0)
      return errorAt(location, "a tensor has the negative extent %" PRId64, shape[d]);
  return STATUS_OK;
}

Status tensorCheck(const PrerunTensor *tensor, MlirLocation location) {
  if (dataTypeElement(tensor->dataType).kind == ELEMENT_NONE)
    return errorAt(location, "a tensor cannot hold data type %d", (int)tensor->dataType);
  TRY(checkShape(tensor->rank, tensor->shape, location));
  if (tensorByteSize(tensor) == INT64_MAX)
    return errorAt(location, "a tensor takes 2^63 bytes or more");
  if (tensor->data || tensorByteSize(tensor) == 0)
    return STATUS_OK;
  return errorAt(location, "a tensor has no data");
}

static inline void copyElements(char *to, const char *from, int64_t count, int64_t stride,
                                int64_t size) {
  for (int64_t i = 0; i < count; ++i)
    memcpy(to + i * size, from + i * stride * size, (size_t)size);
}

static void copyRow(char *to, const char *from, int64_t count, int64_t stride, int64_t size) {
  // A constant size turns each memcpy into one move.
  if (stride == 1)
    memcpy(to, from, (size_t)(count * size));
  else if (size == 1)
    copyElements(to, from, count, stride, 1);
  else if (size == 2)
    copyElements(to, from, count, stride, 2);
  else if (size == 4)
    copyElements(to, from, count, stride, 4);
  else
    copyElements(to, from, count, stride, size);
}

void tensorGather(const PrerunTensor *tensor, int64_t first, int64_t count, void *destination) {
  int64_t size = (int64_t)prerunDataTypeGetSize(tensor->dataType);
  int64_t rowLength = tensor->rank ? tensor->shape[tensor->rank - 1] : 1;
  int64_t rowStride = tensor->rank ? tensor->strides[tensor->rank - 1] : 1;
  for (int64_t done = 0, run; done < count; done += run) {
    int64_t offset = 0, position = first + done;
    run = minInt(count - done, rowLength - position % rowLength);
    for (int d = tensor->rank - 1; d >= 0; --d) {
      offset += position % tensor->shape[d] * tensor->strides[d];
      position /= tensor->shape[d];
    }
    copyRow((char *)destination + done * size, (const char *)tensor->data + offset * size, run,
            rowStride, size);
  }
}

char *tensorToText(const PrerunTensor *tensor) {
  char shape[PRERUN_MAX_RANK * sizeof("-9223372036854775808x")] = "";
  for (int d = 0, length = 0; d < tensor->rank; ++d)
    length += sprintf(shape + length, "%" PRId64 "x", tensor->shape[d]);
  return formatText("%s%.*s", shape, REF_ARGS(prerunDataTypeGetName(tensor->dataType)));
}
