// What the data layout around an op says, which MLIR's C API cannot read.

#ifndef PRERUN_BRIDGE_DATA_LAYOUT_H
#define PRERUN_BRIDGE_DATA_LAYOUT_H

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

/// The bits of `index` in the nearest layout that gives them, on `op` or around it. 64 by default.
int64_t bridgeOpGetIndexBitwidth(MlirOperation op);

#ifdef __cplusplus
}
#endif

#endif // PRERUN_BRIDGE_DATA_LAYOUT_H
