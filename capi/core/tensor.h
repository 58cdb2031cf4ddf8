// What Prerun's own code needs of host tensors, beyond the public API.

#ifndef PRERUN_CORE_TENSOR_H
#define PRERUN_CORE_TENSOR_H

#include "capi/core/support.h"
#include "prerun-c/Tensor.h"

/// A row-major view, without data, of a value of `type`: rank 0 unless `type` is shaped. False if
/// the shape is not static, or the rank, element type or size is beyond a host tensor.
bool tensorOfType(MlirType type, PrerunTensor *tensor);

/// Whether a value of `type` may have this shape. A dynamic extent takes any size.
bool typeTakesShape(MlirType type, const PrerunTensor *tensor);

/// For what an embedder passes in.
MUST_USE Status checkShape(int rank, const int64_t *shape, MlirLocation location);
MUST_USE Status tensorCheck(const PrerunTensor *tensor, MlirLocation location);

/// The bytes that the elements take in row-major order, saturating.
int64_t tensorByteSize(const PrerunTensor *tensor);

/// Copies `count` elements, from row-major position `first` on, to `destination`.
void tensorGather(const PrerunTensor *tensor, int64_t first, int64_t count, void *destination);

/// Such as "2x3xfloat32". The caller frees it.
char *tensorToText(const PrerunTensor *tensor);

#endif // PRERUN_CORE_TENSOR_H
