// What MLIR's loop and branch interfaces say, which its C API lacks.

#ifndef PRERUN_BRIDGE_CONTROL_FLOW_H
#define PRERUN_BRIDGE_CONTROL_FLOW_H

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

/// An integer attribute, or else a value.
typedef struct {
  MlirAttribute attribute;
  MlirValue value;
} BridgeBound;

/// Sets the lower bound, the upper bound and the step. False unless `counter` is the induction
/// variable of a loop that tells all three.
bool bridgeCounterGetBounds(MlirValue counter, BridgeBound bounds[3]);

/// What an op with BranchOpInterface passes to an argument of a successor. Null if it makes that
/// value itself.
MlirValue bridgeBranchGetArgument(MlirOperation op, intptr_t successor, intptr_t argument);

#ifdef __cplusplus
}
#endif

#endif // PRERUN_BRIDGE_CONTROL_FLOW_H
