// Host tensors: a typed, strided view of memory.

#ifndef PRERUN_C_TENSOR_H
#define PRERUN_C_TENSOR_H

#include "prerun-c/DataType.h"

#ifdef __cplusplus
extern "C" {
#endif

/// A view, which owns nothing: the function that fills one says how long `data` lives. Element
/// (i, j, ...) is at `data + (i * strides[0] + j * strides[1] + ...) * size`, where `size` is
/// prerunDataTypeGetSize(dataType). A splat has all strides 0. `data` need not be aligned.
typedef struct PrerunTensor {
  PrerunDataType dataType;
  int rank;
  int64_t shape[PRERUN_MAX_RANK];
  int64_t strides[PRERUN_MAX_RANK];
  void *data;
} PrerunTensor;

/// A row-major view of `data`. A rank above PRERUN_MAX_RANK gives PRERUN_UNDEFINED as data type.
PRERUN_CAPI_EXPORTED PrerunTensor prerunTensorGet(PrerunDataType dataType, int rank,
                                                  const int64_t *shape, void *data);

PRERUN_CAPI_EXPORTED int64_t prerunTensorGetNumElements(const PrerunTensor *tensor);

/// Whether the elements lie in row-major order without gaps.
PRERUN_CAPI_EXPORTED bool prerunTensorIsContiguous(const PrerunTensor *tensor);

#ifdef __cplusplus
}
#endif

#endif // PRERUN_C_TENSOR_H
