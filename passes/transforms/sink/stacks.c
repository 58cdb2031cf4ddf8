// The ops on a layer are copied once for each value of its index, ahead of the loop, and their
// results are joined. So any op will do, and each element is computed as it was:
//
//   for %i in 0..2                    %all = concat(f(%stack[0]), f(%stack[1]))
//     use(f(%stack[%i]))        ->    for %i in 0..2
//                                       use(%all[%i])
//
// The copies are steps. A trial says whether the new stack would be stored. If not, the last op is
// left in the loop, and the next trial stacks what comes before it.

#include "passes/transforms/sink/stacks.h"

#include "passes/analysis/traps.h"
#include "passes/ops/roles.h"
#include "passes/transforms/sink/cloning.h"
#include "passes/transforms/sink/stack_ops.h"
#include "passes/transforms/sink/steps.h"

enum { MOST_LAYERS = 1024 };

/// An op whose result is to come from a new stack.
typedef struct {
  const LayerOp *last;
  Draft draft;
  MlirValue stack;
  /// Whether it runs ops that may trap, for layers that the program might not have run them for.
  bool mayTrap;
  /// stb_ds arrays: the positions of the layer ops that it copies, and the steps that it copies.
  int *chain, *steps;
} StackSite;

/// The layer ops of one function.
typedef struct {
  HiddenWork *work;
  LayerOp *ops;
  /// An stb_ds array.
  StackSite *sites;
} Stacker;

/// The outermost of the loops and branches around `op`, or itself.
static MlirOperation anchorFor(MlirOperation op) {
  for (MlirOperation parent; isControlFlow(parent = mlirOperationGetParentOperation(op)) &&
                             !bridgeOpIsIsolatedFromAbove(parent);)
    op = parent;
  return op;
}

static ptrdiff_t positionOf(Stacker *stacker, MlirValue value) {
  MlirOperation op = definingOp(value);
  return op.ptr ? hmgeti(stacker->ops, op) : -1;
}

/// Fills in the site's chain, and adds the constants that it reads to `*constants`.
static void findChain(SinkRound *round, Stacker *stacker, StackSite *site, MlirValue **constants) {
  struct {
    ptrdiff_t key;
  } *found = NULL;
  hmputs(found, (typeof(*found)){site->last - stacker->ops});
  for (ptrdiff_t i = 0; i < hmlen(found); ++i) {
    arrput(site->chain, (int)found[i].key);
    const MlirValue *reads = stacker->ops[found[i].key].reads;
    for (ptrdiff_t r = 0; r < arrlen(reads); ++r)
      if (stepOfValue(round, reads[r]) >= 0)
        arrput(*constants, reads[r]);
      else if (!mlirValueEqual(reads[r], site->last->index.value))
        hmputs(found, (typeof(*found)){positionOf(stacker, reads[r])});
  }
  hmfree(found);
  sortPositions(site->chain);
}

/// Whether running `op` for each value of the index, before `anchor`, can add no trap.
static bool isSafeAhead(SinkRound *round, MlirOperation op, const LayerIndex *index,
                        MlirOperation anchor) {
  LayerIndex pick = opRowOf(op)->countLayers ? readPick(round, op) : (LayerIndex){0};
  int64_t last = index->first + (index->count - 1) * index->step;
  bool isInRange = last < pick.count && mlirValueEqual(pick.value, index->value) &&
                   mlirOperationGetNumOperands(op) == 2;
  if (isInRange || !opOrCalleeMayTrap(op, round->rewriter.analyses.symbols))
    return true;
  return index->isCounter &&
         mlirBlockEqual(mlirOperationGetBlock(op), blockOfValue(index->value)) &&
         mlirOperationEqual(mlirOperationGetParentOperation(op), anchor) &&
         !opMayExit(&round->purity, anchor);
}

/// Has `*copies` give each constant that the site reads, before its anchor.
static bool draftConstants(SinkRound *round, StackSite *site, const MlirValue *constants,
                           ValueCopy **copies) {
  site->steps = stepsBehind(round, constants, arrlen(constants));
  for (ptrdiff_t i = 0; i < arrlen(site->steps); ++i) {
    const Step *step = &constantsOf(round)->steps[site->steps[i]];
    if (step->op.ptr && opIsWithin(step->op, site->draft.anchor)) {
      if (!stepCanBeCopied(round, step->op))
        return false;
      site->mayTrap |=
          step->kind != STEP_ROOT && opOrCalleeMayTrap(step->op, round->rewriter.analyses.symbols);
      copyOp(round, &site->draft, step->op, copies);
      continue;
    }
    FOR_EACH_RESULT (v, step) {
      hmput(*copies, constantsOf(round)->values[v].value, constantsOf(round)->values[v].value);
    }
  }
  return true;
}

static void draftLayers(SinkRound *round, Stacker *stacker, StackSite *site, ValueCopy **copies) {
  const LayerIndex *index = &site->last->index;
  MlirValue result = mlirOperationGetResult(site->last->key, 0), *layers = NULL;
  for (int64_t n = 0; n < index->count; ++n) {
    MlirValue own =
        draftInteger(&site->draft, mlirValueGetType(index->value), index->first + n * index->step);
    hmput(*copies, index->value, own);
    for (ptrdiff_t i = 0; i < arrlen(site->chain); ++i)
      copyOp(round, &site->draft, stacker->ops[site->chain[i]].key, copies);
    arrput(layers, hmget(*copies, result));
  }
  site->stack = draftStack(&site->draft, layers);
  arrfree(layers);
}

static void siteDestroy(StackSite *site) {
  draftWithdraw(&site->draft);
  arrfree(site->chain);
  arrfree(site->steps);
}

static Reason draftSite(SinkRound *round, Stacker *stacker, StackSite *site) {
  MlirValue result = mlirOperationGetResult(site->last->key, 0), *constants = NULL;
  MlirType type = mlirValueGetType(result);
  if (!mlirTypeIsARankedTensor(type) || mlirRankedTensorTypeGetEncoding(type).ptr ||
      !mlirShapedTypeGetRank(type) || mlirShapedTypeGetRank(type) >= PRERUN_MAX_RANK ||
      !typeElementCount(type) || typeElementCount(type) > INT64_MAX / MOST_LAYERS / 16)
    return REASON_LAYER;
  if (resultMustStayInPlace(&round->carried, result))
    return REASON_IN_PLACE;
  if (site->last->index.count > MOST_LAYERS || *round->budget <= 0)
    return REASON_CODE_SIZE;
  findChain(round, stacker, site, &constants);
  ValueCopy *copies = NULL;
  bool fits = site->last->index.count * arrlen(site->chain) <= *round->budget;
  bool isDrafted = fits && draftConstants(round, site, constants, &copies);
  if (isDrafted)
    draftLayers(round, stacker, site, &copies);
  for (ptrdiff_t i = 0; isDrafted && round->willHoist && i < arrlen(site->chain); ++i)
    site->mayTrap |= !isSafeAhead(round, stacker->ops[site->chain[i]].key, &site->last->index,
                                  site->draft.anchor);
  hmfree(copies);
  arrfree(constants);
  return isDrafted ? REASON_NONE : fits ? REASON_LAYER : REASON_CODE_SIZE;
}

/// Whether an op that is to stay uses the result of `op`. `goes` has a flag per layer op.
static bool isStillUsed(Stacker *stacker, const bool *goes, MlirOperation op) {
  FOR_EACH_USE (use, mlirOperationGetResult(op, 0)) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    while (hmgeti(stacker->ops, user) < 0 && user.ptr &&
           !mlirBlockEqual(mlirOperationGetBlock(user), mlirOperationGetBlock(op)))
      user = mlirOperationGetParentOperation(user);
    if (hmgeti(stacker->ops, user) < 0 || !goes[hmgeti(stacker->ops, user)])
      return true;
  }
  return false;
}

/// Whether a stack for `op` was drafted.
static bool propose(SinkRound *round, Stacker *stacker, const LayerOp *op, Trial *trial) {
  const HiddenOp *hidden = hmgetp_null(stacker->work->ops, op->key);
  if (!op->readsWeight || !hidden || hidden->reason || hmget(round->reasons, op->key))
    return false;
  StackSite site = {
      op, {anchorFor(op->key), mlirOperationGetLocation(op->key), NULL}, .stack = {0}};
  Reason reason = draftSite(round, stacker, &site);
  if (reason) {
    hmput(round->reasons, op->key, reason);
    siteDestroy(&site);
    return false;
  }
  trialNote(trial, site.stack, CHANGE_GAINS_USE);
  arrput(stacker->sites, site);
  return true;
}

/// Goes from the users to their sources, and drafts a stack for the last work that each needs.
static void proposeAll(SinkRound *round, Stacker *stacker, Trial *trial) {
  bool *goes = allocate(hmlenu(stacker->ops), sizeof(bool));
  for (ptrdiff_t i = hmlen(stacker->ops) - 1; i >= 0; --i) {
    const LayerOp *op = &stacker->ops[i];
    goes[i] = op->readsWeight && opIsUsed(op->key) &&
              (!isStillUsed(stacker, goes, op->key) || propose(round, stacker, op, trial));
    for (ptrdiff_t r = 0; goes[i] && r < arrlen(op->reads); ++r)
      trialNote(trial, op->reads[r], CHANGE_LOSES_USE);
  }
  free(goes);
}

static bool review(SinkRound *round, const StackSite *site, Trial *trial) {
  Reason reason = trialPlanReason(trial, site->stack);
  Reason noValue = trialEvalReason(trial, site->stack);
  if (!reason && noValue)
    reason = !round->willHoist ? noValue : site->mayTrap ? REASON_GUARDED : REASON_NONE;
  if (!reason && !noValue && !round->willFold)
    reason = REASON_FOLDABLE;
  if (reason)
    hmput(round->reasons, site->last->key, reason == REASON_INPUT_STAYED ? REASON_LAYER : reason);
  return !reason;
}

static void replaceBySlice(const StackSite *site) {
  MlirOperation op = site->last->key;
  Draft draft = {op, site->draft.location, NULL};
  mlirValueReplaceAllUsesOfWith(
      mlirOperationGetResult(op, 0),
      draftPick(&draft, site->stack, &site->last->index, resultType(op, 0)));
  draftKeep(&draft);
}

static void commit(SinkRound *round, Stacker *stacker) {
  bool *isCopied = allocate(hmlenu(stacker->ops), sizeof(bool));
  for (StackSite *site = stacker->sites; site < stacker->sites + arrlen(stacker->sites); ++site) {
    replaceBySlice(site);
    draftKeep(&site->draft);
    spendSteps(round, site->steps);
    for (ptrdiff_t i = 0; i < arrlen(site->chain); ++i)
      isCopied[site->chain[i]] = true;
    round->rewriter.hasChanged = true;
  }
  for (ptrdiff_t i = 0; i < hmlen(stacker->ops); ++i)
    if (isCopied[i])
      arrput(round->spent, stacker->ops[i].key);
  free(isCopied);
}

static bool hasWorkOnLayers(const HiddenWork *work) {
  for (ptrdiff_t i = 0; work && i < hmlen(work->ops); ++i)
    if (work->ops[i].isOnLayer && !work->ops[i].reason)
      return true;
  return false;
}

/// Whether the trial passed, and its stacks were kept.
static bool runTrial(SinkRound *round, Stacker *stackers, Trial *trial) {
  int64_t budget = *round->budget;
  for (ptrdiff_t i = 0; i < arrlen(stackers); ++i)
    proposeAll(round, &stackers[i], trial);
  if (isOk(round->status))
    round->status = trialRun(trial);
  bool isAccepted = isOk(round->status);
  for (ptrdiff_t i = 0; isOk(round->status) && i < arrlen(stackers); ++i)
    for (ptrdiff_t s = 0; s < arrlen(stackers[i].sites); ++s)
      isAccepted &= review(round, &stackers[i].sites[s], trial);
  trialReset(trial);
  for (Stacker *stacker = stackers; stacker < stackers + arrlen(stackers); ++stacker) {
    if (isAccepted)
      commit(round, stacker);
    for (ptrdiff_t s = 0; s < arrlen(stacker->sites); ++s)
      siteDestroy(&stacker->sites[s]);
    arrfree(stacker->sites);
  }
  if (!isAccepted)
    *round->budget = budget;
  return isAccepted;
}

void transformStacks(SinkRound *round, HiddenWork *const *works) {
  if (!canBuildStacks())
    return;
  Stacker *stackers = NULL;
  for (ptrdiff_t f = 0; f < hmlen(round->purity.calls.nodes); ++f)
    if (hasWorkOnLayers(works[f]))
      arrput(stackers,
             ((Stacker){works[f], findLayerOps(round, round->purity.calls.nodes[f].key), NULL}));
  Trial trial = {.rewriter = &round->rewriter};
  for (int n = 0; n < MOST_TRIALS && isOk(round->status) && !runTrial(round, stackers, &trial);)
    ++n;
  trialDestroy(&trial);
  for (ptrdiff_t i = 0; i < arrlen(stackers); ++i)
    layerOpsDestroy(stackers[i].ops);
  arrfree(stackers);
}
