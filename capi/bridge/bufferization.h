// What MLIR's bufferization and control-flow interfaces say about one use of a value.

#ifndef PRERUN_BRIDGE_BUFFERIZATION_H
#define PRERUN_BRIDGE_BUFFERIZATION_H

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Adds upstream's external models of BufferizableOpInterface, which a context may lack.
void bridgeAddBufferizationModels(MlirDialectRegistry registry);

bool bridgeOpIsLoop(MlirOperation op);

MlirOpOperand bridgeOpGetUse(MlirOperation op, intptr_t operand);

typedef struct {
  bool reads, writes, mustBeInPlace;
} BridgeBufferAccess;

/// `isEquivalent` is false if `alias` may be only a part of the operand's buffer.
typedef void BridgeAliasVisitor(MlirValue alias, bool isEquivalent, void *userData);

/// For a tensor operand: how its op accesses the buffer, and the results that may alias it. False
/// for a call, and an op without BufferizableOpInterface. `visit` may be null.
bool bridgeUseGetBufferAccess(MlirOpOperand use, BridgeBufferAccess *access,
                              BridgeAliasVisitor *visit, void *userData);

/// Visits the block arguments and results that control flow forwards the operand to. False if the
/// op is not a branch, an op with RegionBranchOpInterface, or a terminator in one.
bool bridgeUseVisitSuccessorInputs(MlirOpOperand use, BridgeAliasVisitor *visit, void *userData);

#ifdef __cplusplus
}
#endif

#endif // PRERUN_BRIDGE_BUFFERIZATION_H
