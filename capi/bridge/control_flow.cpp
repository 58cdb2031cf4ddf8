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
  return wrap(
      cast<BranchOpInterface>(unwrap(op))
          .getSuccessorOperands(static_cast<unsigned>(successor))[static_cast<unsigned>(argument)]);
}
