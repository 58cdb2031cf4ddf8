// Runs the ops of a region, one after another.

#include "passes/ops/interpreter/rule.h"
#include "passes/ops/interpreter/scratch.h"

static void bindArguments(Evaluator *evaluator, MlirBlock block, Value *const *arguments) {
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(block); ++i)
    evaluatorBind(evaluator, mlirBlockGetArgument(block, i), valueRetain(arguments[i]));
}

/// Frees the tensors that only `op` reads, so that the next insertion may reuse their memory.
static void forgetSpentOperands(Evaluator *evaluator, MlirOperation op, MlirBlock block) {
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); ++i) {
    MlirValue operand = mlirOperationGetOperand(op, i);
    if (!mlirTypeIsAShaped(mlirValueGetType(operand)) || !valueHasOneUse(operand))
      continue;
    if (mlirBlockEqual(block, blockOfValue(operand)))
      evaluatorForget(evaluator, operand);
  }
}

/// Binds the arguments of the block that `branch` goes to, and returns it. Null on failure. The
/// operands of a branch end with the arguments of each successor in turn.
static MlirBlock takeBranch(Evaluator *evaluator, MlirOperation branch) {
  MlirBlock target = {NULL};
  Call call = beginCall(evaluator, branch);
  if ((call.row->chooseSuccessor || engineFail(call.engine, REASON_UNSUPPORTED_OP)) &&
      engineCharge(call.engine, mlirOperationGetNumSuccessors(branch), WEIGHT_INTERPRETED) &&
      takeOperands(evaluator, branch, MOVES_ELEMENTS, call.operands)) {
    int64_t selector = mlirOperationGetNumSuccessors(call.op) > 1 ? operandInteger(&call, 0) : 0;
    intptr_t taken = call.row->chooseSuccessor(call.op, selector), first = call.numOperands;
    for (intptr_t i = taken; i < mlirOperationGetNumSuccessors(branch); ++i)
      first -= mlirBlockGetNumArguments(mlirOperationGetSuccessor(branch, i));
    target = mlirOperationGetSuccessor(branch, taken);
    bindArguments(evaluator, target, call.operands + first);
  }
  endCall(&call);
  return target;
}

/// Returns the block's terminator, or null on failure.
static MlirOperation runBlock(Evaluator *evaluator, MlirBlock block) {
  MlirOperation op = mlirBlockGetFirstOperation(block);
  for (MlirOperation next; !mlirOperationIsNull(next = mlirOperationGetNextInBlock(op));
       op = next) {
    if (!runOp(evaluator, op))
      return (MlirOperation){NULL};
    // The users of an inlined op read its operands.
    if (!opIsInlined(op))
      forgetSpentOperands(evaluator, op, block);
  }
  return op;
}

MlirOperation enterRegion(Evaluator *evaluator, MlirRegion region, Value *const *arguments) {
  const MlirOperation failed = {NULL};
  MlirBlock block = mlirRegionGetFirstBlock(region);
  if (++evaluator->depth > MAX_DEPTH || mlirBlockIsNull(block)) {
    engineFail(&evaluator->engine, mlirBlockIsNull(block) ? REASON_UNSUPPORTED_OP : REASON_LIMIT);
    return failed;
  }
  if (evaluator->repeats && !engineCharge(&evaluator->engine, 1, WEIGHT_INTERPRETED))
    return failed;
  bindArguments(evaluator, block, arguments);
  // Once there have been as many branches as blocks, they have formed a loop.
  MlirBlock tally = block;
  bool isOpen = false;
  MlirOperation last = runBlock(evaluator, block);
  while (!mlirOperationIsNull(last) && mlirOperationGetNumSuccessors(last)) {
    if (!isOpen) {
      tally = mlirBlockGetNextInRegion(tally);
      isOpen = mlirBlockIsNull(tally);
      evaluator->engine.openLoops += isOpen;
    }
    block = takeBranch(evaluator, last);
    last = mlirBlockIsNull(block) ? failed : runBlock(evaluator, block);
  }
  evaluator->engine.openLoops -= isOpen;
  return last;
}

void leaveRegion(Evaluator *evaluator, MlirRegion region) {
  --evaluator->depth;
  FOR_EACH_BLOCK (block, region) {
    for (intptr_t i = 0; i < mlirBlockGetNumArguments(block); ++i)
      evaluatorForget(evaluator, mlirBlockGetArgument(block, i));
    FOR_EACH_OP (op, block) {
      for (intptr_t i = 0; i < mlirOperationGetNumResults(op); ++i)
        evaluatorForget(evaluator, mlirOperationGetResult(op, i));
    }
  }
}

bool runRegion(Evaluator *evaluator, MlirRegion region, Value *const *arguments, Value **results) {
  MlirOperation last = enterRegion(evaluator, region, arguments);
  bool succeeded =
      !mlirOperationIsNull(last) && takeOperands(evaluator, last, MOVES_ELEMENTS, results);
  leaveRegion(evaluator, region);
  return succeeded;
}

bool runFunction(Evaluator *evaluator, MlirOperation function, Value *const *arguments,
                 Value **results) {
  Binding *callers = evaluator->bindings;
  evaluator->bindings = NULL;
  bool succeeded = runRegion(evaluator, mlirOperationGetRegion(function, 0), arguments, results);
  hmfree(evaluator->bindings);
  evaluator->bindings = callers;
  return succeeded;
}
