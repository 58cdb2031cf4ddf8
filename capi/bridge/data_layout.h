// Queries of MLIR's data layout, which its C API lacks.

#ifndef PRERUN_BRIDGE_DATA_LAYOUT_H
#define PRERUN_BRIDGE_DATA_LAYOUT_H

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

/// The bits of `index` under the data layout closest to `op`.
unsigned bridgeOpGetIndexWidth(MlirOperation op);

#ifdef __cplusplus
}
#endif

#endif // PRERUN_BRIDGE_DATA_LAYOUT_H
