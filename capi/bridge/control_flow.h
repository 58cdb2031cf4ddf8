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

/// What a terminator passes to an argument of a successor. Null if it makes that value itself, or
/// has no BranchOpInterface.
MlirValue bridgeBranchGetArgument(MlirOperation op, intptr_t successor, intptr_t argument);

/// Calls `visit` with what each edge into a block passes to this argument, which may be null.
void bridgeArgumentVisitIncoming(MlirValue argument, void (*visit)(MlirValue, void *),
                                 void *userData);

/// Erases an unused argument, and what each edge passes to it. None of that may be null.
void bridgeArgumentErase(MlirValue argument);

#ifdef __cplusplus
}
#endif

#endif // PRERUN_BRIDGE_CONTROL_FLOW_H
