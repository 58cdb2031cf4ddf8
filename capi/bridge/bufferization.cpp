#include "capi/bridge/bufferization.h"

#include "mlir/CAPI/IR.h"
#include "mlir/Dialect/Arith/Transforms/BufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/Bufferization/IR/BufferizableOpInterface.h"
#include "mlir/Dialect/Linalg/Transforms/BufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/MLProgram/Transforms/BufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/SCF/Transforms/BufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/Tensor/Transforms/BufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/Vector/Transforms/BufferizableOpInterfaceImpl.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;
using namespace mlir::bufferization;

void bridgeAddBufferizationModels(MlirDialectRegistry registry) {
  arith::registerBufferizableOpInterfaceExternalModels(*unwrap(registry));
  linalg::registerBufferizableOpInterfaceExternalModels(*unwrap(registry));
  ml_program::registerBufferizableOpInterfaceExternalModels(*unwrap(registry));
  scf::registerBufferizableOpInterfaceExternalModels(*unwrap(registry));
  tensor::registerBufferizableOpInterfaceExternalModels(*unwrap(registry));
  vector::registerBufferizableOpInterfaceExternalModels(*unwrap(registry));
}

bool bridgeOpIsLoop(MlirOperation op) { return isa<LoopLikeOpInterface>(unwrap(op)); }

MlirOpOperand bridgeOpGetUse(MlirOperation op, intptr_t operand) {
  return {&unwrap(op)->getOpOperand(static_cast<unsigned>(operand))};
}

bool bridgeUseGetBufferAccess(MlirOpOperand use, BridgeBufferAccess *access,
                              BridgeAliasVisitor *visit, void *userData) {
  OpOperand &operand = *static_cast<OpOperand *>(use.ptr);
  // A cast would abort on an interface that is promised and not registered. A call's model crashes
  // outside a one-shot analysis.
  if (!operand.getOwner()->getName().hasInterface<BufferizableOpInterface>() ||
      isa<CallOpInterface>(operand.getOwner()))
    return false;
  auto op = cast<BufferizableOpInterface>(operand.getOwner());
  static const BufferizationOptions options;
  AnalysisState state(options);
  // A loop's model would search its body for a read.
  *access = {isa<LoopLikeOpInterface>(*op) || op.bufferizesToMemoryRead(operand, state),
             op.bufferizesToMemoryWrite(operand, state), op.mustBufferizeInPlace(operand, state)};
  if (visit)
    for (const AliasingValue &alias : op.getAliasingValues(operand, state))
      visit(wrap(alias.value), alias.relation == BufferRelation::Equivalent, userData);
  return true;
}

bool bridgeUseVisitSuccessorInputs(MlirOpOperand use, BridgeAliasVisitor *visit, void *userData) {
  Operation *op = static_cast<OpOperand *>(use.ptr)->getOwner();
  unsigned number = mlirOpOperandGetOperandNumber(use);
  if (auto branch = dyn_cast<BranchOpInterface>(op)) {
    if (std::optional<BlockArgument> argument = branch.getSuccessorBlockArgument(number))
      visit(wrap(*argument), true, userData);
    return true;
  }
  auto entered = dyn_cast<RegionBranchOpInterface>(op);
  auto terminator = dyn_cast<RegionBranchTerminatorOpInterface>(op);
  SmallVector<RegionSuccessor> successors;
  if (entered)
    entered.getSuccessorRegions(RegionBranchPoint::parent(), successors);
  else if (terminator && isa<RegionBranchOpInterface>(op->getParentOp()))
    terminator.getSuccessorRegions(SmallVector<Attribute>(op->getNumOperands()), successors);
  else
    return false;
  for (const RegionSuccessor &successor : successors) {
    OperandRange passed = entered ? entered.getEntrySuccessorOperands(successor)
                                  : terminator.getSuccessorOperands(successor);
    size_t position = passed.empty() ? 0 : number - passed.getBeginOperandIndex();
    if (position < std::min(passed.size(), successor.getSuccessorInputs().size()))
      visit(wrap(successor.getSuccessorInputs()[position]), true, userData);
  }
  return true;
}
