#include "passes/plan/trial.h"

#include "passes/eval/lazy/views.h"
#include "passes/plan/evaluate.h"
#include "passes/plan/plan.h"
#include "passes/transforms/hoist/facts.h"
#include "passes/transforms/hoist/hoist.h"

void trialNote(Trial *trial, MlirValue value, ChangeKind kind) {
  if (!mlirValueIsNull(value))
    arrput(trial->changes, ((Change){value, kind}));
}

/// -1 for a value that is not constant.
static int stepOfValue(Trial *trial, MlirValue value) {
  int position = constantsFind(&trial->graph.constants, value);
  return position < 0 ? -1 : trial->graph.constants.values[position].step;
}

static int findFamily(int *parents, int s) {
  while (parents[s] != s)
    s = parents[s] = parents[parents[s]];
  return s;
}

/// Per step: a number that it shares with all that the plan may judge together with it.
static int *findFamilies(const WorkGraph *graph) {
  const Constants *constants = &graph->constants;
  int *parents = allocate((size_t)graph->numSteps, sizeof(int));
  for (int s = 0; s < graph->numSteps; ++s) {
    parents[s] = s;
    parents[s] = findFamily(parents, graph->steps[s].original);
    FOR_EACH_INPUT (input, constants, &constants->steps[s]) {
      const ConstantValue *source = &constants->values[input->value];
      MlirType type = mlirValueGetType(source->value);
      if (mlirTypeIsATensor(type) && constants->steps[source->step].kind != STEP_EMPTY &&
          (!typeHasStaticShape(type) || typeElementCount(type) > 1))
        parents[findFamily(parents, source->step)] = findFamily(parents, s);
    }
  }
  for (int s = 0; s < graph->numSteps; ++s)
    parents[s] = findFamily(parents, s);
  return parents;
}

/// Fails in advance the steps that have no bearing on the changes, so that none is evaluated.
static void skipUnrelatedSteps(Trial *trial, const int *families) {
  WorkGraph *graph = &trial->graph;
  bool *isChanged = allocate(2 * (size_t)graph->numSteps, sizeof(bool));
  bool *isNeeded = isChanged + graph->numSteps;
  for (ptrdiff_t i = 0; i < arrlen(trial->changes); ++i) {
    int s = stepOfValue(trial, trial->changes[i].value);
    if (s >= 0 && trial->changes[i].kind != CHANGE_LOSES_USE)
      isChanged[families[s]] = true;
  }
  for (int s = graph->numSteps - 1; s >= 0; --s) {
    if (!isNeeded[s] && !isChanged[families[s]]) {
      graph->steps[s].failure = REASON_INPUT_STAYED;
      continue;
    }
    isNeeded[graph->steps[s].original] = true;
    FOR_EACH_INPUT (input, &graph->constants, &graph->constants.steps[s]) {
      isNeeded[graph->constants.values[input->value].step] = true;
    }
  }
  free(isChanged);
}

static void addUses(Trial *trial, ChangeKind kind, int count) {
  for (ptrdiff_t i = 0; i < arrlen(trial->changes); ++i) {
    int v = constantsFind(&trial->graph.constants, trial->changes[i].value);
    if (v >= 0 && trial->changes[i].kind == kind)
      trial->graph.values[v].runTimeUses += count;
  }
}

/// The evaluator keeps the values that have a use.
static bool evaluate(Trial *trial) {
  WorkGraph *graph = &trial->graph;
  addUses(trial, CHANGE_GAINS_USE, 1);
  addUses(trial, CHANGE_WATCHED, 1);
  bool isWellFormed =
      evaluateAll(graph, trial->evaluator, trial->rewriter->analyses.symbols, CHECK_AT_ONCE);
  addUses(trial, CHANGE_GAINS_USE, -1);
  addUses(trial, CHANGE_WATCHED, -1);
  for (int s = 0; s < graph->numSteps; ++s)
    trial->failures[s] = graph->steps[s].failure;
  for (ptrdiff_t i = 0; isWellFormed && i < arrlen(trial->changes); ++i) {
    int v = constantsFind(&graph->constants, trial->changes[i].value);
    Value *value = evaluatorLookup(trial->evaluator, trial->changes[i].value);
    if (trial->changes[i].kind == CHANGE_GAINS_USE && value &&
        !valueRequireInitialised(evaluatorEngine(trial->evaluator), value))
      graph->values[graph->values[v].original].obstacle = REASON_UNINITIALISED;
  }
  return isWellFormed;
}

/// The plan may make room for a new value by giving up one that it stored before. That refuses the
/// new values of the family, unless refusing others may be enough.
static void judge(Trial *trial, const int *families, bool onlyFailed) {
  WorkGraph *graph = &trial->graph;
  int64_t maxGrowth = trial->rewriter->session->options.maxGrowth;
  bool *wasStored = allocate((size_t)graph->numValues, sizeof(bool));
  bool *isCrowded = allocate((size_t)graph->numSteps, sizeof(bool));
  planStorage(graph, maxGrowth);
  for (int v = 0; v < graph->numValues; ++v)
    wasStored[v] = graph->values[v].isStored;
  addUses(trial, CHANGE_GAINS_USE, 1);
  addUses(trial, CHANGE_LOSES_USE, -1);
  planStorage(graph, maxGrowth);
  addUses(trial, CHANGE_GAINS_USE, -1);
  addUses(trial, CHANGE_LOSES_USE, 1);
  for (int v = 0; v < graph->numValues; ++v) {
    int s = graph->constants.values[v].step;
    isCrowded[families[s]] |= wasStored[v] && graph->steps[s].stays;
  }
  for (ptrdiff_t i = 0; i < arrlen(trial->changes); ++i) {
    int s = stepOfValue(trial, trial->changes[i].value);
    if (s >= 0 && trial->changes[i].kind == CHANGE_GAINS_USE && graph->steps[s].stays)
      isCrowded[families[s]] = false;
  }
  for (int s = 0; s < graph->numSteps; ++s)
    if (trial->failures[s] || !onlyFailed)
      trial->verdicts[s] = graph->steps[s].stays    ? graph->steps[s].reason
                           : isCrowded[families[s]] ? REASON_GROWTH
                                                    : REASON_NONE;
  free(wasStored);
  free(isCrowded);
}

static bool hasFailedGain(Trial *trial) {
  for (ptrdiff_t i = 0; i < arrlen(trial->changes); ++i)
    if (trial->changes[i].kind == CHANGE_GAINS_USE && trialFailure(trial, trial->changes[i].value))
      return true;
  return false;
}

static void judgeAsHoist(Trial *trial, const int *families) {
  Purity purity = {.module = trial->rewriter->session->module,
                   .symbols = trial->rewriter->analyses.symbols};
  Functions functions = findFunctions(purity.module, &trial->graph, purity.symbols);
  restateForHoisting(&trial->graph, &functions, &purity);
  functionsDestroy(&functions);
  purityDestroy(&purity);
  judge(trial, families, true);
}

bool trialRun(Trial *trial) {
  Session *session = trial->rewriter->session;
  if (!arrlen(trial->changes))
    return true;
  if (!trial->evaluator) {
    trial->evaluator = evaluatorForSession(session, trial->rewriter->analyses.symbols);
    trial->willHoist = sessionWillHoist(session);
  }
  WorkGraph *graph = &trial->graph;
  BridgeSymbolCache *symbols = trial->rewriter->analyses.symbols;
  *graph = workGraphCreate(findConstants(session->module, symbols), symbols);
  trial->failures = allocate((size_t)graph->numSteps, sizeof(Reason));
  trial->verdicts = allocate((size_t)graph->numSteps, sizeof(Reason));
  int *families = findFamilies(graph);
  skipUnrelatedSteps(trial, families);
  bool isWellFormed = evaluate(trial);
  if (isWellFormed)
    judge(trial, families, false);
  if (isWellFormed && trial->willHoist && hasFailedGain(trial))
    judgeAsHoist(trial, families);
  free(families);
  return isWellFormed;
}

Reason trialFailure(Trial *trial, MlirValue value) {
  int s = stepOfValue(trial, value);
  return s < 0 ? REASON_UNSUPPORTED_OP : trial->failures[s];
}

Reason trialVerdict(Trial *trial, MlirValue value) {
  int s = stepOfValue(trial, value);
  return s < 0 ? REASON_UNSUPPORTED_OP : trial->verdicts[s];
}

Value *trialValue(Trial *trial, MlirValue value) {
  return trialFailure(trial, value) ? NULL : evaluatorLookup(trial->evaluator, value);
}

void trialReset(Trial *trial) {
  for (int v = 0; v < trial->graph.numValues; ++v)
    evaluatorForget(trial->evaluator, trial->graph.constants.values[v].value);
  workGraphDestroy(&trial->graph);
  arrfree(trial->changes);
  free(trial->failures);
  free(trial->verdicts);
  *trial = (Trial){
      .rewriter = trial->rewriter, .evaluator = trial->evaluator, .willHoist = trial->willHoist};
}

void trialDestroy(Trial *trial) {
  trialReset(trial);
  if (trial->evaluator)
    evaluatorDestroy(trial->evaluator);
}
