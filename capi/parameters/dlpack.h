// Hands host tensors to other libraries through DLPack.

#ifndef PRERUN_PARAMETERS_DLPACK_H
#define PRERUN_PARAMETERS_DLPACK_H

#include "capi/core/buffer.h"
#include "prerun-c/DLPack.h"

/// A read-only tensor that keeps `owner` alive, or that holds a packed copy of data narrower than a
/// byte. Null after an error.
DLManagedTensor *tensorShareAsDLPack(PrerunTensor tensor, Buffer *owner, MlirLocation location);

#endif // PRERUN_PARAMETERS_DLPACK_H
