// Reads linalg's structured ops, named or generic, as loops: they all have maps and a body.

#include "mlir-c/AffineExpr.h"
#include "mlir-c/Dialect/Linalg.h"
#include "passes/ops/interpreter/by_pieces.h"
#include "passes/ops/interpreter/loops.h"

static bool runLoops(const Loops *loops, Value **results) {
  Status status = shapeElements(&loops->loops) ? compileLoops(loops, results) : STATUS_RETRY;
  return status.code == CODE_RETRY ? interpretLoops(loops, results)
                                   : engineCheck(&loops->evaluator->engine, status);
}

/// Each loop runs over the dimensions that it alone indexes, which must agree.
static bool findLoopExtents(Engine *engine, Loops *loops) {
  intptr_t rank = mlirAffineMapGetNumDims(loops->operands->map);
  if (rank > PRERUN_MAX_RANK)
    return engineFail(engine, REASON_LIMIT);
  loops->loops.rank = (int)rank;
  for (int loop = 0; loop < rank; ++loop)
    loops->loops.extents[loop] = -1;
  for (int i = 0; i < loops->numInputs + loops->numResults; ++i) {
    const LoopOperand *operand = &loops->operands[i];
    if (mlirAffineMapGetNumSymbols(operand->map) || !operand->value->size)
      return engineFail(engine, REASON_UNSUPPORTED_OP);
    for (int d = 0; d < operand->value->shape.rank; ++d) {
      MlirAffineExpr subscript = mlirAffineMapGetResult(operand->map, d);
      if (!mlirAffineExprIsADim(subscript))
        continue;
      int64_t *extent = &loops->loops.extents[mlirAffineDimExprGetPosition(subscript)];
      if (*extent >= 0 && *extent != operand->value->shape.extents[d])
        return engineFail(engine, REASON_OUT_OF_RANGE);
      *extent = operand->value->shape.extents[d];
    }
  }
  return shapeIsValid(engine, &loops->loops);
}

static bool canRunByPieces(const Loops *loops, int joined) {
  bool can = joined >= 0 && mlirAffineMapIsPermutation(loops->operands[joined].map) &&
             mlirAffineMapIsPermutation(loops->operands[loops->numInputs].map);
  for (int i = 0; can && i < loops->numInputs; ++i)
    can = mlirAffineMapIsProjectedPermutation(loops->operands[i].map);
  for (MlirOperation op = mlirBlockGetFirstOperation(mlirRegionGetFirstBlock(loops->body));
       can && !mlirOperationIsNull(op); op = mlirOperationGetNextInBlock(op))
    can = !opHas(op, TRAIT_LOOP_INDEX);
  return can;
}

bool runStructured(Call *call) {
  MlirAttribute maps = mlirLinalgGetIndexingMapsAttribute(call->op);
  MlirBlock body = opBlock(call->op, 0);
  // A body may lack arguments for the outputs, as that of linalg.map does before MLIR 22.
  intptr_t numArguments = mlirBlockGetNumArguments(body);
  if (!call->numResults ||
      (numArguments != call->numOperands && numArguments != call->numOperands - call->numResults))
    return engineFail(call->engine, REASON_UNSUPPORTED_OP);
  Loops loops = {.evaluator = call->evaluator,
                 .body = mlirOperationGetRegion(call->op, 0),
                 .operands = allocate((size_t)call->numOperands, sizeof(LoopOperand)),
                 .numInputs = call->numOperands - call->numResults,
                 .numResults = call->numResults,
                 .mayDeferChecks = call->mayDeferChecks};
  for (int i = 0; i < call->numOperands; ++i) {
    bool isRead = i < numArguments && valueIsUsed(mlirBlockGetArgument(body, i));
    loops.operands[i] = (LoopOperand){call->operands[i],
                                      mlirAffineMapAttrGetValue(mlirArrayAttrGetElement(maps, i)),
                                      isRead ? mlirBlockGetArgument(body, i) : (MlirValue){NULL},
                                      !valueHasOneUse(mlirOperationGetOperand(call->op, i))};
  }
  int joined = findConcatenation(call);
  bool succeeded = findLoopExtents(call->engine, &loops) &&
                   (canRunByPieces(&loops, joined)
                        ? runByPieces(call, joined, &call->operands[loops.numInputs]->shape,
                                      loops.operands, runStructured)
                        : runLoops(&loops, call->results));
  free(loops.operands);
  return succeeded;
}

Value *generateTensor(Call *call, const Shape *shape) {
  LoopOperand output = {.value = valueUninitialised(shape, resultElement(call).size),
                        .map =
                            mlirAffineMapMultiDimIdentityGet(call->engine->context, shape->rank)};
  Loops loops = {.evaluator = call->evaluator,
                 .loops = *shape,
                 .body = mlirOperationGetRegion(call->op, 0),
                 .operands = &output,
                 .numResults = 1,
                 .takesCounters = true};
  Value *result = NULL;
  bool succeeded = runLoops(&loops, &result);
  valueRelease(output.value);
  return valueIf(succeeded, result);
}
