// What this MLIR knows of an op, given only its name.

#ifndef PRERUN_BRIDGE_OP_NAMES_H
#define PRERUN_BRIDGE_OP_NAMES_H

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

/// False too if the op is not registered.
bool bridgeOpNameHasInherentAttribute(MlirContext context, MlirStringRef op,
                                      MlirStringRef attribute);

#ifdef __cplusplus
}
#endif

#endif // PRERUN_BRIDGE_OP_NAMES_H
