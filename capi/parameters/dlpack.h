// Hands host tensors to other libraries through DLPack.

#ifndef PRERUN_PARAMETERS_DLPACK_H
#define PRERUN_PARAMETERS_DLPACK_H

#include "capi/core/buffer.h"
#include "prerun-c/DLPack.h"

/// As prerunParameterStoreGetDLPackVersioned. A view keeps `owner` alive; a null one asks for a
/// copy.
DLManagedTensorVersioned *tensorShareAsDLPack(PrerunTensor tensor, Buffer *owner,
                                              MlirLocation location);

/// As prerunParameterStoreGetDLPack.
DLManagedTensor *tensorCopyAsDLPack(PrerunTensor tensor, MlirLocation location);

#endif // PRERUN_PARAMETERS_DLPACK_H
