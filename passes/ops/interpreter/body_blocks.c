// Emits the blocks of a region one after another, each under a mask of the lanes that reach it.

#include "passes/ops/interpreter/body.h"

/// A block, or the region's exit.
typedef struct {
  /// NO_REGISTER until some branch leads here.
  Register isReached;
  Scalar *arguments;
} BranchTarget;

typedef struct {
  MlirBlock key;
  BranchTarget value;
} TargetOfBlock;

/// The lanes where `isTaken` is 1 arrive with `count` values.
static void arrive(Builder *builder, BranchTarget *target, Register isTaken, const Scalar *values,
                   intptr_t count) {
  bool isFirst = target->isReached == NO_REGISTER;
  if (isFirst)
    target->arguments = allocate((size_t)count, sizeof(Scalar));
  for (intptr_t i = 0; i < count; ++i)
    target->arguments[i] =
        isFirst ? values[i]
                : selectScalar(builder, definedScalar(isTaken), values[i], target->arguments[i]);
  target->isReached = isFirst ? isTaken : emitBinary(builder, OP_OR, target->isReached, isTaken);
}

/// `ahead` has the blocks that are yet to come. A branch to another would make a loop.
static Status compileBranchOp(BodyOp *branch, Register isReached, TargetOfBlock *ahead) {
  intptr_t count = mlirOperationGetNumSuccessors(branch->op), first = branch->numOperands;
  if (!opRowOf(branch->op)->compile)
    return STATUS_RETRY;
  Scalar *isChosen = branch->results = allocate((size_t)count, sizeof(Scalar));
  Status status = opRowOf(branch->op)->compile(branch);
  // The operands end with the arguments of each successor in turn.
  for (intptr_t i = count - 1; isOk(status) && i >= 0; --i) {
    MlirBlock block = mlirOperationGetSuccessor(branch->op, i);
    TargetOfBlock *entry = hmgetp_null(ahead, block);
    first -= mlirBlockGetNumArguments(block);
    Scalar isTaken = selectScalar(branch->builder, definedScalar(isReached), isChosen[i],
                                  definedScalar(emitConstant(branch->builder, 1, 0)));
    if (entry)
      arrive(branch->builder, &entry->value, useScalar(branch->builder, isTaken),
             branch->operands + first, mlirBlockGetNumArguments(block));
    else
      status = STATUS_RETRY;
  }
  free(isChosen);
  return status;
}

Status compileBlocks(const BodyOp *owner, MlirRegion region, const Scalar *arguments,
                     Scalar *results) {
  Builder *builder = owner->builder;
  TargetOfBlock *ahead = NULL;
  BranchTarget exit = {.isReached = NO_REGISTER};
  FOR_EACH_BLOCK (block, region)
    hmput(ahead, block, exit);
  MlirBlock entry = mlirRegionGetFirstBlock(region);
  arrive(builder, &hmgetp(ahead, entry)->value, emitConstant(builder, 1, 1), arguments,
         mlirBlockGetNumArguments(entry));
  Status status = STATUS_OK;
  intptr_t numResults = 0;
  FOR_EACH_BLOCK (block, region) {
    BranchTarget target = hmget(ahead, block);
    (void)hmdel(ahead, block);
    if (isOk(status) && target.isReached != NO_REGISTER) {
      BodyOp last = *owner;
      last.op = mlirBlockGetTerminator(block);
      last.numOperands = last.op.ptr ? (int)mlirOperationGetNumOperands(last.op) : 0;
      Scalar *operands = allocate((size_t)last.numOperands, sizeof(Scalar));
      last.operands = operands;
      status = last.op.ptr ? compileMaskedBlock(owner->body, block, target.isReached,
                                                target.arguments, operands)
                           : STATUS_RETRY;
      if (isOk(status) && mlirOperationGetNumSuccessors(last.op))
        status = compileBranchOp(&last, target.isReached, ahead);
      else if (isOk(status))
        arrive(builder, &exit, target.isReached, operands, numResults = last.numOperands);
      free(operands);
    }
    free(target.arguments);
  }
  if (isOk(status) && numResults)
    memcpy(results, exit.arguments, (size_t)numResults * sizeof(Scalar));
  free(exit.arguments);
  hmfree(ahead);
  return status;
}
