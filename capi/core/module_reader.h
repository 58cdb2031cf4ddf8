// Reads a module as MLIR does, but in a time that hardly grows with its weights.

#ifndef PRERUN_CORE_MODULE_READER_H
#define PRERUN_CORE_MODULE_READER_H

#include "capi/bridge/module_io.h"
#include "capi/core/buffer.h"

static inline bool isBytecode(MlirStringRef source) { return refStartsWith(source, "ML\xefR"); }

/// Parses and verifies bytecode, or text that a NUL follows. The context must have no resources
/// yet. The blobs of bytecode stay in `source`, which the context then retains, and must lie at
/// their own alignment there. Null after an error.
MlirModule moduleRead(MlirContext context, Buffer *source, const char *name,
                      BridgeExternalResources *external);

#endif // PRERUN_CORE_MODULE_READER_H
