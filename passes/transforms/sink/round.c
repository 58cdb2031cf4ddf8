#include "passes/transforms/sink/round.h"

#include "passes/ops/model_dialect.h"
#include "passes/plan/dead_code.h"
#include "passes/plan/evaluate.h"

static bool hasOnlyDeadUsers(DeadCode *code, MlirOperation op) {
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); ++i)
    if (!deadCodeUsesOnly(code, mlirOperationGetResult(op, i)))
      return false;
  return true;
}

void roundErase(SinkRound *round) {
  if (!round->spent && !round->dead)
    return;
  // The round's own cache lacks the functions that it added.
  DeadCode code = {.module = round->rewriter.session->module, .symbols = bridgeSymbolCacheCreate()};
  for (ptrdiff_t i = 0; i < arrlen(round->dead); ++i)
    deadCodeAdd(&code, round->dead[i]);
  // An op that many share is asked about once, at its first place, when all its users have been.
  struct {
    MlirOperation key;
  } *spent = NULL;
  for (ptrdiff_t i = 0; i < arrlen(round->spent); ++i)
    hmputs(spent, (typeof(*spent)){round->spent[i]});
  for (ptrdiff_t i = hmlen(spent) - 1; i >= 0; --i)
    if (hasOnlyDeadUsers(&code, spent[i].key))
      deadCodeAdd(&code, spent[i].key);
  deadCodeErase(&code);
  for (ptrdiff_t i = 0; i < arrlen(round->deadBlocks); ++i) {
    mlirBlockDetach(round->deadBlocks[i]);
    mlirBlockDestroy(round->deadBlocks[i]);
  }
  deadCodeDestroy(&code);
  bridgeSymbolCacheDestroy(code.symbols);
  hmfree(spent);
  arrfree(round->spent);
  arrfree(round->dead);
  arrfree(round->deadBlocks);
}

void roundFinish(SinkRound *round) {
  if (round->evaluator)
    evaluatorDestroy(round->evaluator);
  roundErase(round);
  free(round->outcomes);
  hmfree(round->inexactSearch.functions);
  hmfree(round->carried);
  hmfree(round->reasons);
  purityDestroy(&round->purity);
  rewriterFinish(&round->rewriter);
}

int64_t countElements(MlirValue value) {
  MlirType type = builtinTypeOf(mlirValueGetType(value));
  return typeHasStaticShape(type) ? typeElementCount(type) : INT64_MAX;
}

MlirOperation soleTerminator(MlirOperation op, intptr_t region) {
  MlirBlock block = region < mlirOperationGetNumRegions(op) ? opBlock(op, region) : (MlirBlock){0};
  if (mlirBlockIsNull(block) || !mlirBlockIsNull(mlirBlockGetNextInRegion(block)))
    return (MlirOperation){NULL};
  MlirOperation last = blockLastOp(block);
  return opHas(last, TRAIT_TERMINATOR) ? last : (MlirOperation){NULL};
}

void replaceByBlock(MlirOperation op, intptr_t firstOperand, MlirOperation exit) {
  MlirBlock block = mlirOperationGetBlock(exit);
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(block); ++i)
    mlirValueReplaceAllUsesOfWith(mlirBlockGetArgument(block, i),
                                  mlirOperationGetOperand(op, firstOperand + i));
  while (!mlirOperationEqual(mlirBlockGetFirstOperation(block), exit))
    mlirOperationMoveBefore(mlirBlockGetFirstOperation(block), op);
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); ++i)
    mlirValueReplaceAllUsesOfWith(mlirOperationGetResult(op, i), mlirOperationGetOperand(exit, i));
}
