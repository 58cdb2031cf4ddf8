#include "capi/bridge/control_flow.h"

#include "mlir/CAPI/IR.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;

bool bridgeCounterGetBounds(MlirValue counter, BridgeBound bounds[3]) {
  auto argument = dyn_cast<BlockArgument>(unwrap(counter));
  auto loop = dyn_cast_or_null<LoopLikeOpInterface>(argument ? argument.getOwner()->getParentOp()
                                                             : nullptr);
  auto counters = loop ? loop.getLoopInductionVars() : std::nullopt;
  if (!counters || !llvm::is_contained(*counters, argument))
    return false;
  auto position = static_cast<size_t>(llvm::find(*counters, argument) - counters->begin());
  for (const auto &list :
       {loop.getLoopLowerBounds(), loop.getLoopUpperBounds(), loop.getLoopSteps()}) {
    if (!list)
      return false;
    OpFoldResult bound = (*list)[position];
    *bounds++ = {wrap(dyn_cast<Attribute>(bound)), wrap(dyn_cast<Value>(bound))};
  }
  return true;
}

MlirValue bridgeBranchGetArgument(MlirOperation op, intptr_t successor, intptr_t argument) {
  auto branch = dyn_cast<BranchOpInterface>(unwrap(op));
  return wrap(branch ? branch.getSuccessorOperands(
                           static_cast<unsigned>(successor))[static_cast<unsigned>(argument)]
                     : Value());
}

void bridgeArgumentVisitIncoming(MlirValue argument, void (*visit)(MlirValue, void *),
                                 void *userData) {
  auto own = cast<BlockArgument>(unwrap(argument));
  for (BlockOperand &edge : own.getOwner()->getUses())
    visit(
        bridgeBranchGetArgument(wrap(edge.getOwner()), edge.getOperandNumber(), own.getArgNumber()),
        userData);
}

void bridgeArgumentErase(MlirValue argument) {
  auto own = cast<BlockArgument>(unwrap(argument));
  for (BlockOperand &edge : own.getOwner()->getUses())
    cast<BranchOpInterface>(edge.getOwner())
        .getSuccessorOperands(edge.getOperandNumber())
        .erase(own.getArgNumber());
  own.getOwner()->eraseArgument(own.getArgNumber());
}
