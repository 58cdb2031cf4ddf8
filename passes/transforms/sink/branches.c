#include "passes/transforms/sink/branches.h"

#include "capi/bridge/control_flow.h"
#include "passes/ops/model_dialect.h"
#include "passes/ops/roles.h"
#include "passes/transforms/sink/cloning.h"
#include "passes/transforms/sink/search.h"
#include "passes/transforms/sink/steps.h"

typedef struct {
  SinkRound *round;
  /// An stb_ds set: the ops in the arms that are gone.
  struct {
    MlirOperation key;
  } *isGone;
  /// An stb_ds map, per op with branches between its blocks: whether they involve weights.
  struct {
    MlirOperation key;
    bool value;
  } *isWorthwhile;
  /// An stb_ds set: the regions in which a branch has become a jump.
  struct {
    MlirRegion key;
  } *regions;
} Resolver;

static bool resolveSelect(SinkRound *round, MlirOperation op, int64_t condition) {
  MlirValue chosen = mlirOperationGetOperand(op, condition ? 1 : 2);
  if (!mlirTypeEqual(mlirValueGetType(chosen), resultType(op, 0)))
    return false;
  markAsReadOnly(round, chosen);
  mlirValueReplaceAllUsesOfWith(mlirOperationGetResult(op, 0), chosen);
  return true;
}

/// An arm's types may be more or less exact than the op's, and nothing has verified an unregistered
/// op.
static bool armFits(MlirOperation op, MlirOperation exit) {
  MlirBlock arm = mlirOperationGetBlock(exit);
  intptr_t count = mlirBlockGetNumArguments(arm);
  bool fits = count < mlirOperationGetNumOperands(op) &&
              (!count || count + 1 == mlirOperationGetNumOperands(op)) &&
              mlirOperationGetNumOperands(exit) == mlirOperationGetNumResults(op);
  for (intptr_t i = 0; fits && i < count; ++i)
    fits = mlirTypeEqual(mlirValueGetType(mlirBlockGetArgument(arm, i)), operandType(op, i + 1));
  for (intptr_t i = 0; fits && i < mlirOperationGetNumResults(op); ++i)
    fits = mlirTypeEqual(operandType(exit, i), resultType(op, i));
  return fits;
}

static bool resolveRegions(Resolver *resolver, MlirOperation op, int64_t selector) {
  int region = opFlow(op)->choose(op, selector);
  MlirOperation exit = soleTerminator(op, region);
  bool isEmpty = region < mlirOperationGetNumRegions(op) && mlirBlockIsNull(opBlock(op, region));
  if (exit.ptr ? !armFits(op, exit) : !isEmpty || mlirOperationGetNumResults(op))
    return false;
  if (exit.ptr)
    replaceByBlock(op, 1, exit);
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); ++i)
    markAsReadOnly(resolver->round, mlirOperationGetOperand(exit, i));
  FOR_EACH_NESTED_OP (inner, op)
    hmputs(resolver->isGone, (typeof(*resolver->isGone)){inner});
  return true;
}

static void resolveSuccessors(Resolver *resolver, MlirOperation op, int64_t selector) {
  intptr_t taken = opRowOf(op)->chooseSuccessor(op, selector);
  MlirBlock target = mlirOperationGetSuccessor(op, taken);
  MlirOperationState state = mlirOperationStateGet(ref("cf.br"), mlirOperationGetLocation(op));
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(target); ++i)
    mlirOperationStateAddOperands(&state, 1, (MlirValue[]){bridgeBranchGetArgument(op, taken, i)});
  mlirOperationStateAddSuccessors(&state, 1, &target);
  MlirBlock block = mlirOperationGetBlock(op);
  mlirBlockAppendOwnedOperation(block, mlirOperationCreate(&state));
  hmputs(resolver->regions, (typeof(*resolver->regions)){mlirBlockGetParentRegion(block)});
}

static bool isWorthResolving(Resolver *resolver, MlirOperation op) {
  if (!opRowOf(op)->chooseSuccessor)
    return choiceInvolvesWeights(resolver->round, op);
  MlirOperation parent = mlirOperationGetParentOperation(op);
  if (hmgeti(resolver->isWorthwhile, parent) < 0) {
    bool answer = choiceInvolvesWeights(resolver->round, op);
    hmput(resolver->isWorthwhile, parent, answer);
  }
  return hmget(resolver->isWorthwhile, parent);
}

static void resolve(Resolver *resolver, MlirOperation op) {
  SinkRound *round = resolver->round;
  MlirValue condition = mlirOperationGetOperand(op, 0);
  int64_t selector = 0;
  // A computed mask is seldom all the same, and is not worth evaluating twice.
  if (stepOfValue(round, condition) < 0 || hmgeti(resolver->isGone, op) >= 0 ||
      (countElements(condition) != 1 && !opIsConstant(definingOp(condition))) ||
      reasonNeverToFold(op) || !isWorthResolving(resolver, op) ||
      !evaluateInteger(round, condition, &selector))
    return;
  if (opRowOf(op)->chooseSuccessor)
    resolveSuccessors(resolver, op, selector);
  else if (!(opFlow(op) ? resolveRegions(resolver, op, selector)
                        : resolveSelect(round, op, selector)))
    return;
  Report *report = round->rewriter.session->report;
  int entry = reportAddOp(report, op, OUTCOME_FOLDED, REASON_NONE, 0);
  if (report)
    report->entries[entry].inexact = inexactnessOf(round, condition);
  arrput(round->dead, op);
  round->rewriter.hasChanged = true;
}

static void dropUnreachableBlocks(SinkRound *round, MlirRegion region) {
  struct {
    MlirBlock key;
  } *reached = NULL;
  hmputs(reached, (typeof(*reached)){mlirRegionGetFirstBlock(region)});
  for (ptrdiff_t i = 0; i < hmlen(reached); ++i)
    for (intptr_t s = 0; s < mlirBlockGetNumSuccessors(reached[i].key); ++s) {
      MlirBlock next = mlirBlockGetSuccessor(reached[i].key, s);
      hmputs(reached, (typeof(*reached)){next});
    }
  FOR_EACH_BLOCK (block, region) {
    if (hmgeti(reached, block) >= 0)
      continue;
    arrput(round->deadBlocks, block);
    FOR_EACH_OP (op, block)
      arrput(round->dead, op);
  }
  hmfree(reached);
}

/// Appends to `block` those that only its jump leads to, so that their arguments go.
static void joinBlocks(MlirBlock block) {
  for (;;) {
    MlirOperation jump = mlirBlockGetTerminator(block);
    if (!opRowOf(jump)->chooseSuccessor || mlirOperationGetNumSuccessors(jump) != 1)
      return;
    MlirBlock next = mlirOperationGetSuccessor(jump, 0);
    if (mlirBlockGetNumPredecessors(next) != 1)
      return;
    for (intptr_t i = 0; i < mlirBlockGetNumArguments(next); ++i)
      mlirValueReplaceAllUsesOfWith(mlirBlockGetArgument(next, i),
                                    bridgeBranchGetArgument(jump, 0, i));
    while (!mlirOperationIsNull(mlirBlockGetFirstOperation(next)))
      mlirOperationMoveBefore(mlirBlockGetFirstOperation(next), jump);
    mlirOperationDestroy(jump);
    mlirBlockDetach(next);
    mlirBlockDestroy(next);
  }
}

void resolveBranches(SinkRound *round) {
  Resolver resolver = {.round = round};
  MlirOperation *ops = round->rewriter.analyses.runTimeOps;
  for (ptrdiff_t i = 0; i < arrlen(ops); ++i)
    if (opChooses(ops[i]))
      resolve(&resolver, ops[i]);
  for (ptrdiff_t i = 0; i < hmlen(resolver.regions); ++i)
    dropUnreachableBlocks(round, resolver.regions[i].key);
  roundErase(round);
  // A walk, since some of the regions may have died with the code around them.
  if (resolver.regions)
    FOR_EACH_NESTED_OP (op, round->rewriter.session->module)
      for (intptr_t r = 0; r < mlirOperationGetNumRegions(op); ++r) {
        MlirRegion region = mlirOperationGetRegion(op, r);
        if (hmgeti(resolver.regions, region) >= 0)
          FOR_EACH_BLOCK (block, region)
            joinBlocks(block);
      }
  hmfree(resolver.isGone);
  hmfree(resolver.isWorthwhile);
  hmfree(resolver.regions);
}
