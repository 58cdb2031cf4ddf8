// Writes a module as MLIR does, but without copies of its weights.

#ifndef PRERUN_CORE_MODULE_WRITER_H
#define PRERUN_CORE_MODULE_WRITER_H

#include "capi/bridge/module_io.h"
#include "capi/core/support.h"

/// MLIR prints a constant with more elements than this in hex.
enum { MOST_PLAIN_ELEMENTS = 100 };

/// Writes text with `flags`, or bytecode if they are null. Fails after an error.
MUST_USE Status moduleWrite(MlirModule module, MlirOpPrintingFlags flags,
                            BridgeExternalResources *external, BridgeSink sink);

/// The same, at the descriptor's position. Returns 0 or an errno value.
int moduleWriteToFile(MlirModule module, MlirOpPrintingFlags flags,
                      BridgeExternalResources *external, int descriptor);

#endif // PRERUN_CORE_MODULE_WRITER_H
