// The globals that hold hoisted values, in the one form that stock bufferization gets right.

#ifndef PRERUN_HOIST_GLOBALS_H
#define PRERUN_HOIST_GLOBALS_H

#include "capi/core/ir.h"

/// Inserts before `anchor` a private, mutable global for a tensor or scalar of `type`. Its elements
/// start with the bits of `initial`.
MlirOperation insertGlobal(MlirOperation anchor, MlirLocation location, MlirStringRef name,
                           MlirType type, uint8_t initial);

/// These insert before `anchor`. A scalar's global is a tensor of rank 0.
MlirValue insertGlobalLoad(MlirOperation anchor, MlirLocation location, MlirOperation global,
                           MlirType type);
void insertGlobalStore(MlirOperation anchor, MlirLocation location, MlirOperation global,
                       MlirValue value);

#endif // PRERUN_HOIST_GLOBALS_H
