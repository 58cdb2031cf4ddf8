// Exchanges tensors with other libraries through DLPack. The type codes of DLPack 1.1 (bool and the
// small floats) work with any version of its header. Errors go to `location`, unless it is null.

#ifndef PRERUN_C_DLPACK_H
#define PRERUN_C_DLPACK_H

#include "prerun-c/Parameters.h"

#include <dlpack/dlpack.h>

#ifdef __cplusplus
extern "C" {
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

/// A read-only tensor, which may outlive the store; the caller calls its deleter. Only a type
/// narrower than a byte may be copied. Null after an error.
PRERUN_CAPI_EXPORTED DLManagedTensor *prerunParameterStoreGetDLPack(PrerunParameterStore store,
                                                                    MlirStringRef name,
                                                                    MlirLocation location);

/// The same for the data that prerunValueGetParameter finds, such as a folded result. It must not
/// outlive the context. Null, after an error at the value, if there is no data or no data type.
PRERUN_CAPI_EXPORTED DLManagedTensor *prerunValueGetDLPack(MlirValue value,
                                                           PrerunParameterStore store);

#ifdef __cplusplus
}
#endif

#endif // PRERUN_C_DLPACK_H
