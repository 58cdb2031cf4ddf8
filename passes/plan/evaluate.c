#include "passes/plan/evaluate.h"

#include "capi/core/attribute_data.h"
#include "capi/core/data_type.h"
#include "passes/ops/literal.h"
#include "passes/ops/model_dialect.h"
#include "passes/plan/dry_run.h"
#include "passes/plan/progress.h"

typedef struct {
  WorkGraph *graph;
  Evaluator *evaluator;
  /// Per value: the steps that have yet to use it, plus one if it is to stay bound.
  int *claims;
  /// Per original value: whether a step reads it or a repeat of it. Null if no check may be
  /// deferred.
  bool *isReadByStep;
} Run;

Evaluator *evaluatorForSession(const Session *session, BridgeSymbolCache *symbols) {
  const PrerunPassConfig *config = &session->options.config;
  Evaluator *evaluator =
      evaluatorCreate(mlirOperationGetContext(session->module), symbols, session->conversions,
                      (EngineLimits){.maxWork = session->options.maxWork,
                                     .spillFolder = session->spillFolder,
                                     .isCancelled = config->isCancelled,
                                     .userData = config->userData});
  evaluatorEngine(evaluator)->declinesLargeJobs = session->options.dryRun;
  return evaluator;
}

static MlirValue keyOf(const Run *run, int value) {
  return run->graph->constants.values[value].value;
}

/// Takes the values of the step that this one repeats, if they are still there.
static bool shareOriginal(const Run *run, const Step *step) {
  FOR_EACH_RESULT (v, step) {
    int original = run->graph->values[v].original;
    Value *value = original == v ? NULL : evaluatorLookup(run->evaluator, keyOf(run, original));
    if (!value)
      return false;
    evaluatorBind(run->evaluator, keyOf(run, v), valueRetain(value));
  }
  return step->numValues > 0;
}

/// `isAssumed` is as for runOrAssume.
static Status runStep(const Run *run, const Step *step, bool *isAssumed) {
  if (shareOriginal(run, step))
    return STATUS_OK;
  const ValueFacts *value = run->graph->values + step->firstValue;
  bool isOnlyStored = run->isReadByStep && step->numValues == 1 && value->runTimeUses &&
                      !run->isReadByStep[value->original];
  return runOrAssume(run->evaluator, step->op, isOnlyStored ? evaluatorRunToStore : evaluatorRun,
                     isAssumed);
}

static void releaseInputs(const Run *run, const Step *step) {
  FOR_EACH_INPUT (input, &run->graph->constants, step) {
    if (--run->claims[input->value] == 0)
      evaluatorForget(run->evaluator, keyOf(run, input->value));
  }
  FOR_EACH_RESULT (v, step) {
    if (!run->claims[v])
      evaluatorForget(run->evaluator, keyOf(run, v));
  }
}

static void recordFacts(const Run *run, int v) {
  Engine *engine = evaluatorEngine(run->evaluator);
  ValueFacts *facts = &run->graph->values[v];
  const Value *value = evaluatorLookup(run->evaluator, keyOf(run, v));
  facts->size = value->size;
  facts->elements = value->size ? shapeElements(&value->shape) : 0;
  facts->bits = elementOf(builtinTypeOf(mlirValueGetType(keyOf(run, v)))).bits;
  facts->isSplat = valueIsSplat(value);
  facts->mayBeUninitialised = value->initialised != NULL;
  if (!facts->isSplat && !engineCanAfford(engine, facts->elements))
    facts->reason = REASON_WORK;
  if (!valueCanBeLiteral(keyOf(run, v)))
    facts->reason = REASON_UNSUPPORTED_TYPE;
}

static Reason reasonFromInputs(const WorkGraph *graph, const Step *step) {
  FOR_EACH_INPUT (input, &graph->constants, step) {
    if (stepIsAvailable(graph, input->step) || !input->isRead)
      continue;
    Reason reason = graph->steps[input->step].forcedReason;
    bool isAboutWeight = reason == REASON_ELIDED || reason == REASON_NO_VALUE ||
                         graph->constants.steps[input->step].kind != STEP_WORK;
    return reason && isAboutWeight ? reason : REASON_INPUT_STAYED;
  }
  return REASON_NONE;
}

static Status checkRoot(const Step *root, BridgeSymbolCache *symbols) {
  ParameterSource source;
  if (!root->numValues || !valueFindSource(mlirOperationGetResult(root->op, 0), symbols, &source))
    return STATUS_OK;
  return attributeCheckSize(source.attribute, mlirOperationGetLocation(root->op));
}

Status evaluateAll(WorkGraph *graph, Evaluator *evaluator, BridgeSymbolCache *symbols,
                   Checking checking) {
  const Constants *constants = &graph->constants;
  Run run = {graph, evaluator, allocate((size_t)graph->numValues, sizeof(int)),
             checking == CHECK_AS_STORED ? allocate((size_t)graph->numValues, sizeof(bool)) : NULL};
  for (int s = 0; s < graph->numSteps; ++s) {
    FOR_EACH_INPUT (input, constants, &constants->steps[s]) {
      ++run.claims[input->value];
      if (run.isReadByStep)
        run.isReadByStep[graph->values[input->value].original] = true;
      // A root is read only if some step uses it, or one that repeats it.
      if (constants->steps[input->step].kind == STEP_ROOT)
        ++run.claims[graph->values[input->value].original];
    }
  }

  // Reductions and loops run here, while the other ops only become recipes.
  Progress progress;
  progressStart(&progress, "evaluating", graph->numSteps, PROGRESS_OPS);
  Status status = STATUS_OK;
  for (int s = 0; isOk(status) && s < graph->numSteps; ++s, progressAdvance(&progress, 1)) {
    const Step *step = &constants->steps[s];
    StepFacts *facts = &graph->steps[s];
    if (step->kind == STEP_ROOT) {
      status = checkRoot(step, symbols);
      if (failed(status) || !step->numValues || !run.claims[step->firstValue])
        continue;
    }
    facts->isSkipped = step->kind != STEP_ARGUMENT && graph->steps[facts->original].isSkipped;
    if (facts->isSkipped)
      continue;
    Reason reason =
        step->kind == STEP_ARGUMENT ? REASON_NO_VALUE : graph->steps[facts->original].forcedReason;
    reason = reason ? reason : reasonFromInputs(graph, step);
    facts->isAssumed = graph->steps[facts->original].isAssumed;
    FOR_EACH_INPUT (input, constants, step)
      facts->isAssumed |= graph->steps[input->step].isAssumed && input->isRead;
    Status outcome = reason ? staysFor(reason) : runStep(&run, step, &facts->isAssumed);
    facts->forcedReason = outcome.reason;
    if (outcome.code == CODE_ERROR)
      status = outcome;
    // The inputs of a step that stays will be wanted.
    if (failed(outcome))
      continue;
    if (facts->original == s)
      facts->copy = evaluatorCopyKind(evaluator, step->op);
    FOR_EACH_RESULT (v, step) {
      recordFacts(&run, v);
      if (!graph->values[v].runTimeUses)
        continue;
      ++run.claims[v];
      // The store counts as a reader. Otherwise each value in a chain of stored ones would be
      // computed again from the start of the chain.
      valueExpectReader(evaluatorLookup(evaluator, keyOf(&run, v)));
    }
    releaseInputs(&run, step);
  }
  progressFinish(&progress);
  free(run.claims);
  free(run.isReadByStep);
  return status;
}

void evaluateWanted(WorkGraph *graph, Evaluator *evaluator, const bool *wanted) {
  const Constants *constants = &graph->constants;
  Run run = {graph, evaluator, allocate((size_t)graph->numValues, sizeof(int)), NULL};
  bool *isDue = allocate((size_t)graph->numSteps, sizeof(bool));
  for (int s = graph->numSteps - 1; s >= 0; --s) {
    const Step *step = &constants->steps[s];
    FOR_EACH_RESULT (v, step) {
      if (!wanted[v] && !run.claims[v])
        continue;
      bool isBound = evaluatorLookup(evaluator, keyOf(&run, v)) != NULL;
      isDue[s] |= !isBound && stepIsAvailable(graph, s);
      run.claims[v] += wanted[v] || isBound;
    }
    FOR_EACH_INPUT (input, constants, step) {
      run.claims[input->value] += isDue[s];
    }
  }
  for (int s = 0; s < graph->numSteps; ++s)
    if (isDue[s]) {
      runStep(&run, &constants->steps[s], &(bool){true});
      releaseInputs(&run, &constants->steps[s]);
    }
  free(isDue);
  free(run.claims);
}
