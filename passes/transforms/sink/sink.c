// Each round makes the first of these rewrites that applies anywhere, as one often leads to
// another:
//
//   branches.c   a branch with a constant condition gives way to its arm
//   loops.c      a weight that a loop only carries leaves its state
//   blocks.c     a block argument that is always one weight gives way to it
//   returns.c    a caller gets the weight that its callee returns
//   inline.c     a call that passes a run-time weight gives way to its callee's body
//   calls.c      a callee gets the weights that it is passed
//   stacks.c     work on a layer moves ahead of the slice that picks the layer
//
// The round in which none applies reports the work that is still hidden.

#include "passes/transforms/sink/sink.h"

#include "capi/core/marks.h"
#include "passes/ops/roles.h"
#include "passes/plan/growth.h"
#include "passes/plan/hoistable.h"
#include "passes/transforms/sink/blocks.h"
#include "passes/transforms/sink/branches.h"
#include "passes/transforms/sink/calls.h"
#include "passes/transforms/sink/inline.h"
#include "passes/transforms/sink/loops.h"
#include "passes/transforms/sink/returns.h"
#include "passes/transforms/sink/stacks.h"

enum { MOST_ROUNDS = 256 };

/// Sinking may add BASE_BUDGET ops, plus BUDGET_PER_OP for each op of the per-call path.
enum { BASE_BUDGET = 1 << 16, BUDGET_PER_OP = 16 };

/// A quick test, so that a module in which nothing can hide is not searched.
static bool mayHideWork(SinkRound *round, MlirOperation op) {
  const OpRow *row = opRowOf(op);
  MlirOperation callee = calleeOf(op, round->rewriter.analyses.symbols);
  if (callee.ptr)
    return functionHasBody(callee);
  if (opaqueCalleeOf(op, round->rewriter.analyses.symbols).ptr)
    return true;
  if (row->chooseSuccessor)
    return mlirOperationGetNumOperands(op);
  if (!row->countLayers && !opChooses(op) && !opFlow(op) && !(row->traits & TRAIT_GIVES_ELEMENT))
    return false;
  intptr_t count = opFlow(op) ? mlirOperationGetNumOperands(op) : 1;
  for (intptr_t i = 0; i < minInt(count, mlirOperationGetNumOperands(op)); ++i)
    if (isKnownConstant(&round->rewriter, mlirOperationGetOperand(op, i)))
      return !bridgeOpIsStructured(mlirOperationGetParentOperation(op));
  return false;
}

/// Per function of the call graph: what it hides. Null for one that only steps call, as those are
/// folded whole.
static HiddenWork **searchModule(HiddenSearch *search) {
  SinkRound *round = search->round;
  CallGraph *graph = &round->purity.calls;
  int count = callGraphBuild(graph);
  HiddenWork **works = allocate((size_t)count, sizeof(HiddenWork *));
  bool *runsPerCall = allocate((size_t)count, sizeof(bool));
  for (int i = count - 1; i >= 0; --i) {
    int f = graph->calleesFirst[i];
    const CallNode *node = &graph->nodes[f];
    runsPerCall[f] = !symbolIsPrivate(node->key) || !node->calls || node->isRecursive;
    for (ptrdiff_t c = 0; c < arrlen(node->calls); ++c)
      runsPerCall[f] |=
          !isStep(round, node->calls[c]) && (node->callers[c] < 0 || runsPerCall[node->callers[c]]);
    runsPerCall[f] &=
        functionHasBody(node->key) && !opAttribute(node->key, RUNS_ONCE_ATTRIBUTE).ptr;
  }
  for (int i = 0; i < count; ++i) {
    int f = graph->calleesFirst[i];
    if (runsPerCall[f])
      works[f] = searchFunction(search, graph->nodes[f].key, NULL);
  }
  free(runsPerCall);
  return works;
}

static bool isIdle(const SinkRound *round) {
  return isOk(round->status) && !round->rewriter.hasChanged;
}

static void followWeights(SinkRound *round, bool mayRewrite) {
  HiddenSearch search = {.round = round};
  HiddenWork **works = searchModule(&search);
  CallGraph *graph = &round->purity.calls;
  for (ptrdiff_t f = 0; mayRewrite && f < hmlen(graph->nodes); ++f)
    if (works[f])
      forwardCarriedWeights(round, works[f]);
  bool triesBlocks = mayRewrite && isIdle(round);
  for (ptrdiff_t f = 0; triesBlocks && f < hmlen(graph->nodes); ++f)
    if (works[f])
      forwardBlockArguments(round, works[f]);
  if (mayRewrite && isIdle(round))
    forwardReturnedWeights(round, works);
  if (mayRewrite && isIdle(round))
    inlineWorkOnLateWeights(round, works);
  if (mayRewrite && isIdle(round))
    specialiseCallees(&search, works);
  if (mayRewrite && isIdle(round))
    transformStacks(round, works);
  if (isIdle(round) && round->rewriter.session->report)
    reportHiddenWork(&search, works);
  free(works);
  searchDestroy(&search);
}

static void runRound(SinkRound *round, unsigned stages, bool mayRewrite) {
  MlirOperation *ops = round->rewriter.analyses.runTimeOps;
  bool mayHide = false;
  for (ptrdiff_t i = 0; !mayHide && i < arrlen(ops); ++i)
    mayHide = mayHideWork(round, ops[i]);
  if (!mayHide)
    return;
  Session *session = round->rewriter.session;
  round->purity =
      (Purity){.calls = {.module = session->module, .symbols = round->rewriter.analyses.symbols},
               .trustsConverters = true};
  round->willFold = stages & SINK_FOR_FOLD;
  round->willHoist = stages & SINK_FOR_HOIST && (!round->willFold || sessionWillHoist(session));
  if (mayRewrite && round->willFold)
    resolveBranches(round);
  if (isIdle(round))
    followWeights(round, mayRewrite);
}

static bool hasRunOutOfOps(const SinkRound *round) {
  bool has = *round->budget <= 0;
  for (ptrdiff_t i = 0; i < hmlen(round->reasons); ++i)
    has |= round->reasons[i].value == REASON_CODE_SIZE;
  return has;
}

/// If the budget stops a run, the module keeps a note of what is left. A second run then stops at
/// the same place, and changes nothing.
Status sinkWeights(Session *session, unsigned stages, bool *hasChanged) {
  int64_t noted = growthReadNote(session->module, SINK_OPS_LEFT), budget = noted;
  for (int n = 0;; ++n) {
    SinkRound round = {.rewriter = rewriterCreate(session), .budget = &budget};
    if (!n && noted < 0)
      budget = BASE_BUDGET + BUDGET_PER_OP * arrlen(round.rewriter.analyses.runTimeOps);
    if (n == MOST_ROUNDS)
      budget = 0;
    runRound(&round, stages, n < MOST_ROUNDS);
    if (n && !round.rewriter.hasChanged && (noted >= 0 || hasRunOutOfOps(&round)))
      growthWriteNote(session->module, SINK_OPS_LEFT, maxInt(budget, 0));
    roundFinish(&round);
    if (failed(round.status) || !round.rewriter.hasChanged)
      return round.status;
    if (hasChanged)
      *hasChanged = true;
  }
}
