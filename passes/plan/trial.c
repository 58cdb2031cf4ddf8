#include "passes/plan/trial.h"

#include "passes/analysis/groups.h"
#include "passes/eval/lazy/views.h"
#include "passes/plan/dry_run.h"
#include "passes/plan/evaluate.h"
#include "passes/plan/growth.h"
#include "passes/plan/hoistable.h"

void trialNote(Trial *trial, MlirValue value, ChangeKind kind) {
  if (!mlirValueIsNull(value))
    arrput(trial->changes, ((Change){.value = value, .kind = kind}));
}

void trialNoteReplacement(Trial *trial, MlirValue old, MlirValue value) {
  arrput(trial->changes, ((Change){value, CHANGE_GAINS_USE, old}));
  trialNote(trial, old, CHANGE_LOSES_USE);
}

/// Per step, as an stb_ds array: the leader of its family. A family has all the steps that some
/// plan may put in one group, so a change in one family bears on another only through the budget.
static int *findFamilies(const WorkGraph *graph) {
  const Constants *constants = &graph->constants;
  int *families = NULL;
  for (int s = 0; s < graph->numSteps; ++s) {
    groupJoin(&families, s, graph->steps[s].original);
    FOR_EACH_INPUT (input, constants, &constants->steps[s]) {
      MlirType type = mlirValueGetType(constants->values[input->value].value);
      if (mlirTypeIsATensor(type) && constants->steps[input->step].kind != STEP_EMPTY &&
          (!typeHasStaticShape(type) || typeElementCount(type) > 1))
        groupJoin(&families, input->step, s);
    }
  }
  assert(arrlen(families) == graph->numSteps);
  for (int s = 0; families && s < graph->numSteps; ++s)
    families[s] = groupLeader(&families, s);
  return families;
}

/// Skips the steps that have no bearing on the changes.
static void skipUnrelatedSteps(Trial *trial, const int *families) {
  WorkGraph *graph = &trial->graph;
  bool *isChanged = allocate(2 * (size_t)graph->numSteps, sizeof(bool));
  bool *isNeeded = isChanged + graph->numSteps;
  for (ptrdiff_t i = 0; i < arrlen(trial->changes); ++i) {
    int s = constantsFindStep(&trial->graph.constants, trial->changes[i].value);
    if (s >= 0 && trial->changes[i].kind != CHANGE_LOSES_USE)
      isChanged[families[s]] = true;
  }
  for (int s = graph->numSteps - 1; s >= 0; --s) {
    graph->steps[s].isSkipped = !isNeeded[s] && !isChanged[families[s]];
    if (graph->steps[s].isSkipped)
      continue;
    isNeeded[graph->steps[s].original] = true;
    FOR_EACH_INPUT (input, &graph->constants, &graph->constants.steps[s]) {
      isNeeded[input->step] = true;
    }
  }
  free(isChanged);
}

/// Counts the uses of two kinds of change, or with a `sign` of -1 takes them back.
static void countUses(Trial *trial, ChangeKind a, ChangeKind b, int sign) {
  for (ptrdiff_t i = 0; i < arrlen(trial->changes); ++i) {
    ChangeKind kind = trial->changes[i].kind;
    int v = constantsFind(&trial->graph.constants, trial->changes[i].value);
    if (v >= 0 && (kind == a || kind == b))
      trial->graph.values[v].runTimeUses += kind == CHANGE_LOSES_USE ? -sign : sign;
  }
}

/// The evaluator keeps the values that have a use.
static Status evaluate(Trial *trial) {
  WorkGraph *graph = &trial->graph;
  countUses(trial, CHANGE_GAINS_USE, CHANGE_WATCHED, 1);
  Status status =
      evaluateAll(graph, trial->evaluator, trial->rewriter->analyses.symbols, CHECK_AT_ONCE);
  countUses(trial, CHANGE_GAINS_USE, CHANGE_WATCHED, -1);
  for (int s = 0; s < graph->numSteps; ++s)
    trial->evalReasons[s] =
        graph->steps[s].isSkipped ? REASON_INPUT_STAYED : graph->steps[s].forcedReason;
  for (ptrdiff_t i = 0; isOk(status) && i < arrlen(trial->changes); ++i) {
    int v = constantsFind(&graph->constants, trial->changes[i].value);
    Value *value = evaluatorLookup(trial->evaluator, trial->changes[i].value);
    Engine *engine = evaluatorEngine(trial->evaluator);
    if (trial->changes[i].kind == CHANGE_GAINS_USE && value &&
        !valueRequireInitialised(engine, value) &&
        unlessDeclined(trial->rewriter->session, engine, engine->status.reason))
      graph->values[graph->values[v].original].reason = REASON_UNINITIALISED;
  }
  return status;
}

/// Sums over the plans of one trial. `wanted` is the growth with the changes if nothing were
/// refused, and `asked` is how much of that the changes add.
typedef struct {
  Allowance allowance;
  Bytes wanted, asked;
  bool growsSomeGroup;
} Spending;

/// Marks the families that gain a value, which must not take the budget from the others.
static void putGainsLast(Trial *trial, const int *families, bool areLast) {
  WorkGraph *graph = &trial->graph;
  for (int s = 0; s < graph->numSteps; ++s)
    graph->steps[s].comesLast = false;
  for (ptrdiff_t i = 0; areLast && i < arrlen(trial->changes); ++i) {
    int s = constantsFindStep(&graph->constants, trial->changes[i].value);
    if (s >= 0 && trial->changes[i].kind == CHANGE_GAINS_USE)
      graph->steps[families[s]].comesLast = true;
  }
  for (int s = 0; s < graph->numSteps; ++s)
    graph->steps[s].comesLast = graph->steps[families[s]].comesLast;
}

/// A new value that replaces a stored one, and is no larger, inherits that one's priority in the
/// plan. A second run would find the same, as the old value would then be a weight that it frees.
static void inheritStorage(Trial *trial) {
  WorkGraph *graph = &trial->graph;
  bool *isUsed = allocate((size_t)graph->numValues, sizeof(bool));
  for (int v = 0; v < graph->numValues; ++v)
    isUsed[graph->values[v].original] |= graph->values[v].runTimeUses > 0;
  for (const Change *change = trial->changes; change < trial->changes + arrlen(trial->changes);
       ++change) {
    int from = change->replaced.ptr ? constantsFind(&graph->constants, change->replaced) : -1;
    int to = from < 0 ? -1 : constantsFind(&graph->constants, change->value);
    if (to < 0 || !graph->values[from].wasStored || isUsed[graph->values[from].original] ||
        costOf(&graph->values[to]) > costOf(&graph->values[from]))
      continue;
    isUsed[graph->values[from].original] = true;
    graph->values[graph->values[to].original].wasStored = true;
  }
  free(isUsed);
}

/// A rewrite must not gain its values by pushing out one that was stored before. Returns a flag per
/// step: whether its family did so, and the step is refused for it. A family is spared if the plan
/// refused one of its new values, as the next trial may fit without that. A value that only
/// replaces a stored one is spared while the family has others to give up.
static bool *findCrowdingSteps(Trial *trial, const int *families) {
  WorkGraph *graph = &trial->graph;
  struct {
    bool isCrowded, hasRefusal, hasCostlyGain;
  } *all = allocate((size_t)graph->numSteps, sizeof *all);
  for (int v = 0; v < graph->numValues; ++v) {
    int s = graph->constants.values[v].step;
    all[families[s]].isCrowded |= graph->values[v].wasStored && graph->steps[s].stays;
  }
  bool *isFree = allocate((size_t)graph->numSteps, sizeof(bool));
  for (ptrdiff_t i = 0; i < arrlen(trial->changes); ++i) {
    int v = constantsFind(&graph->constants, trial->changes[i].value);
    if (v < 0 || trial->changes[i].kind != CHANGE_GAINS_USE)
      continue;
    int s = graph->constants.values[v].step;
    isFree[s] = graph->values[graph->values[v].original].wasStored;
    all[families[s]].hasRefusal |= graph->steps[s].stays;
    all[families[s]].hasCostlyGain |= !isFree[s];
  }
  bool *crowds = allocate((size_t)graph->numSteps, sizeof(bool));
  for (int s = 0; s < graph->numSteps; ++s)
    crowds[s] = all[families[s]].isCrowded && !all[families[s]].hasRefusal &&
                !(isFree[s] && all[families[s]].hasCostlyGain);
  free(isFree);
  free(all);
  return crowds;
}

/// Plans without the changes and then with them.
static void judge(Trial *trial, const int *families, bool onlyFailed, Spending *spending) {
  WorkGraph *graph = &trial->graph;
  putGainsLast(trial, families, false);
  planStorage(graph, spending->allowance);
  spending->asked -= graph->wantedGrowth;
  // The plan asks the original, which may have no use of its own.
  for (int v = 0; v < graph->numValues; ++v) {
    graph->values[v].wasStored = graph->values[v].isStored;
    graph->values[graph->values[v].original].wasStored |= graph->values[v].isStored;
  }
  countUses(trial, CHANGE_GAINS_USE, CHANGE_LOSES_USE, 1);
  inheritStorage(trial);
  putGainsLast(trial, families, true);
  planStorage(graph, spending->allowance);
  spending->asked += graph->wantedGrowth;
  spending->wanted += graph->wantedGrowth;
  spending->growsSomeGroup |= graph->growsSomeGroup;
  // Hoisting gets what the fold leaves.
  spending->allowance.left = toSize(spending->allowance.left - graph->growth);
  countUses(trial, CHANGE_GAINS_USE, CHANGE_LOSES_USE, -1);
  bool *crowds = findCrowdingSteps(trial, families);
  for (int v = 0; v < graph->numValues; ++v)
    graph->values[v].wasStored = false;
  for (int s = 0; s < graph->numSteps; ++s)
    if (trial->evalReasons[s] || !onlyFailed)
      trial->planReasons[s] = graph->steps[s].stays ? graph->steps[s].reason
                              : crowds[s]           ? REASON_GROWTH
                                                    : REASON_NONE;
  free(crowds);
}

/// Whether a value that the rewrite wants a plan for is left to hoisting.
static bool hasFailedValue(Trial *trial) {
  for (ptrdiff_t i = 0; i < arrlen(trial->changes); ++i)
    if ((trial->changes[i].kind == CHANGE_GAINS_USE || trial->changes[i].kind == CHANGE_QUERIED) &&
        trialEvalReason(trial, trial->changes[i].value))
      return true;
  return false;
}

static bool refusesGainForGrowth(Trial *trial) {
  for (ptrdiff_t i = 0; i < arrlen(trial->changes); ++i)
    if (trial->changes[i].kind == CHANGE_GAINS_USE &&
        trialPlanReason(trial, trial->changes[i].value) == REASON_GROWTH)
      return true;
  return false;
}

static Status evaluateAndJudge(Trial *trial, Spending *spending) {
  Session *session = trial->rewriter->session;
  WorkGraph *graph = &trial->graph;
  assert(!trial->evalReasons && "trialReset comes between two runs");
  BridgeSymbolCache *symbols = trial->rewriter->analyses.symbols;
  *graph = workGraphCreate(findConstants(session->module, symbols), symbols);
  *spending = (Spending){.allowance = growthAllowance(session, graph, symbols)};
  trial->evalReasons = allocate((size_t)graph->numSteps, sizeof(Reason));
  trial->planReasons = allocate((size_t)graph->numSteps, sizeof(Reason));
  int *families = findFamilies(graph);
  if (!trial->isWhole)
    skipUnrelatedSteps(trial, families);
  Status status = evaluate(trial);
  if (isOk(status))
    judge(trial, families, false, spending);
  if (isOk(status) && trial->willHoist && hasFailedValue(trial)) {
    hoistFunctionsDestroy(restateForHoisting(graph, symbols));
    judge(trial, families, true, spending);
  }
  arrfree(families);
  return status;
}

static void forgetAnswers(Trial *trial) {
  for (int v = 0; v < trial->graph.numValues; ++v)
    evaluatorForget(trial->evaluator, trial->graph.constants.values[v].value);
  workGraphDestroy(&trial->graph);
  free(trial->evalReasons);
  free(trial->planReasons);
  trial->graph = (WorkGraph){0};
  trial->evalReasons = trial->planReasons = NULL;
}

Status trialRun(Trial *trial) {
  Session *session = trial->rewriter->session;
  trial->lastAsked = 0;
  if (!arrlen(trial->changes))
    return STATUS_OK;
  if (!trial->evaluator) {
    trial->evaluator = evaluatorForSession(session, trial->rewriter->analyses.symbols);
    trial->willHoist = sessionWillHoist(session);
  }
  Spending spending;
  TRY(evaluateAndJudge(trial, &spending));
  // Changes that pay for themselves need nothing of the budget. Others share it with every family.
  if (!trial->isWhole && spending.allowance.limit != UNLIMITED_GROWTH &&
      (spending.growsSomeGroup || refusesGainForGrowth(trial))) {
    trial->isWhole = true;
    forgetAnswers(trial);
    TRY(evaluateAndJudge(trial, &spending));
  }
  trial->lastAsked = spending.asked;
  if (refusesGainForGrowth(trial)) {
    growthNoteRefusal(session, spending.wanted, 0);
    trial->mostRefused = spending.asked > trial->mostRefused ? spending.asked : trial->mostRefused;
  }
  return STATUS_OK;
}

Reason trialEvalReason(Trial *trial, MlirValue value) {
  int s = constantsFindStep(&trial->graph.constants, value);
  return s < 0 ? REASON_UNSUPPORTED_OP : trial->evalReasons[s];
}

Reason trialPlanReason(Trial *trial, MlirValue value) {
  int s = constantsFindStep(&trial->graph.constants, value);
  return s < 0 ? REASON_UNSUPPORTED_OP : trial->planReasons[s];
}

Value *trialValue(Trial *trial, MlirValue value) {
  return trialEvalReason(trial, value) ? NULL : evaluatorLookup(trial->evaluator, value);
}

void trialReset(Trial *trial) {
  forgetAnswers(trial);
  arrfree(trial->changes);
}

void trialDestroy(Trial *trial) {
  // The fold will ask for the changes that passed, but never sees those that did not.
  if (trial->mostRefused)
    growthNoteRefusal(trial->rewriter->session, 0, trial->mostRefused - trial->lastAsked);
  trialReset(trial);
  if (trial->evaluator)
    evaluatorDestroy(trial->evaluator);
}
