// Reads and writes whole modules without copying their blobs.

#ifndef PRERUN_BRIDGE_MODULE_IO_H
#define PRERUN_BRIDGE_MODULE_IO_H

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

/// MLIR's FallbackAsmResourceMap: it takes the resources that no dialect owns from a reader to a
/// writer. Where it is null, they are dropped with a warning.
typedef struct BridgeExternalResources BridgeExternalResources;

/// Parses text, which a NUL must follow, or bytecode, and does not verify it. Blobs stay where they
/// lie in bytecode. `release` is called with `owner` once nothing refers to `source`. No pass may
/// be running in the context.
MlirModule bridgeModuleParse(MlirContext context, MlirStringRef source, const char *name,
                             void (*release)(void *), void *owner,
                             BridgeExternalResources *external);

typedef struct BridgeSink {
  /// Is told the size of the whole, before the first piece.
  void (*reserve)(size_t size, void *userData);
  MlirStringCallback write;
  void *userData;
} BridgeSink;

MlirLogicalResult bridgeModuleWriteBytecode(MlirModule module, BridgeExternalResources *external,
                                            BridgeSink sink);

typedef void (*BridgeBlobCallback)(MlirStringRef key, MlirStringRef bytes, size_t alignment,
                                   void *userData);

/// Prints a module of upstream dialects without its section of resources, and gives each blob of
/// that section to `onBlob`. If there are external resources, it prints the section too.
void bridgeModulePrintWithoutBlobs(MlirModule module, MlirOpPrintingFlags flags,
                                   BridgeExternalResources *external, MlirStringCallback onText,
                                   BridgeBlobCallback onBlob, void *userData);

#ifdef __cplusplus
}
#endif

#endif // PRERUN_BRIDGE_MODULE_IO_H
