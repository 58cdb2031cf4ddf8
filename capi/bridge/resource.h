// Reaches the context's table of resources.

#ifndef PRERUN_BRIDGE_RESOURCE_H
#define PRERUN_BRIDGE_RESOURCE_H

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

/// The key must exist. The data is not copied. The context calls `release` with `userData` when it
/// no longer needs it.
void bridgeResourceSetBytes(MlirContext context, MlirStringRef key, MlirStringRef bytes,
                            size_t alignment, void (*release)(void *), void *userData);

/// Whether any module has used the key in this context, with a blob or without.
bool bridgeResourceKeyExists(MlirContext context, MlirStringRef key);

#ifdef __cplusplus
}
#endif

#endif // PRERUN_BRIDGE_RESOURCE_H
