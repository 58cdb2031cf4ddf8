// Exchanges tensors with other libraries through DLPack. The struct and the type codes of DLPack
// 1.1 work with any version of its header. Errors go to `location`, unless it is null.

#ifndef PRERUN_C_DLPACK_H
#define PRERUN_C_DLPACK_H

#include "prerun-c/Parameters.h"

#include <dlpack/dlpack.h>

#ifdef __cplusplus
extern "C" {
#endif

// What DLPack 1.1 adds to the ABI, for an older header.
#ifndef DLPACK_FLAG_BITMASK_READ_ONLY
#define DLPACK_FLAG_BITMASK_READ_ONLY 1UL
typedef struct {
  uint32_t major, minor;
} DLPackVersion;
typedef struct DLManagedTensorVersioned {
  DLPackVersion version;
  void *manager_ctx;
  void (*deleter)(struct DLManagedTensorVersioned *self);
  uint64_t flags;
  DLTensor dl_tensor;
} DLManagedTensorVersioned;
#else
typedef struct DLManagedTensorVersioned DLManagedTensorVersioned;
#endif
#ifndef DLPACK_FLAG_BITMASK_IS_COPIED
#define DLPACK_FLAG_BITMASK_IS_COPIED 2UL
#endif
#ifndef DLPACK_FLAG_BITMASK_IS_SUBBYTE_TYPE_PADDED
#define DLPACK_FLAG_BITMASK_IS_SUBBYTE_TYPE_PADDED 4UL
#endif

/// Views host memory of any strides. Fails for 4-bit and 6-bit types, which DLPack packs and a host
/// tensor does not.
PRERUN_CAPI_EXPORTED MlirLogicalResult prerunTensorFromDLPack(const DLTensor *dlpack,
                                                              MlirLocation location,
                                                              PrerunTensor *tensor);

/// The view's shape and strides point into `tensor`. Index becomes int64. Fails for the same types.
PRERUN_CAPI_EXPORTED MlirLogicalResult prerunTensorToDLPack(PrerunTensor *tensor,
                                                            MlirLocation location,
                                                            DLTensor *dlpack);

/// As prerunParameterStoreAddTensor: on success the store owns `dlpack` and will call its deleter.
/// Takes packed types too, if they are row-major.
PRERUN_CAPI_EXPORTED MlirLogicalResult prerunParameterStoreAddDLPack(PrerunParameterStore store,
                                                                     MlirStringRef name,
                                                                     DLManagedTensor *dlpack,
                                                                     MlirLocation location);

/// The same for DLPack 1.x, whose tensors may be read-only, or padded to a byte an element. Fails
/// for another major version.
PRERUN_CAPI_EXPORTED MlirLogicalResult
prerunParameterStoreAddDLPackVersioned(PrerunParameterStore store, MlirStringRef name,
                                       DLManagedTensorVersioned *dlpack, MlirLocation location);

/// A view that is marked read-only, and may outlive the store; the caller calls its deleter. A
/// splat, or a type narrower than a byte, gives a row-major copy, which is marked as the caller's
/// own. As in PyTorch, a byte of float4 is one element of two lanes, if the last extent is even.
/// Null after an error.
PRERUN_CAPI_EXPORTED DLManagedTensorVersioned *
prerunParameterStoreGetDLPackVersioned(PrerunParameterStore store, MlirStringRef name,
                                       MlirLocation location);

/// The same for the data that prerunValueGetParameter finds, such as a folded result. A view must
/// not outlive the context. Null, after an error at the value, if there is no data or no data type.
PRERUN_CAPI_EXPORTED DLManagedTensorVersioned *
prerunValueGetDLPackVersioned(MlirValue value, PrerunParameterStore store);

/// The older struct cannot be marked read-only, so these two give a row-major copy, of one lane.
PRERUN_CAPI_EXPORTED DLManagedTensor *prerunParameterStoreGetDLPack(PrerunParameterStore store,
                                                                    MlirStringRef name,
                                                                    MlirLocation location);
PRERUN_CAPI_EXPORTED DLManagedTensor *prerunValueGetDLPack(MlirValue value,
                                                           PrerunParameterStore store);

#ifdef __cplusplus
}
#endif

#endif // PRERUN_C_DLPACK_H
