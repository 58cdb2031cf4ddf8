#include "passes/transforms/sink/steps.h"

#include "capi/core/data_type.h"
#include "passes/ops/model_dialect.h"
#include "passes/plan/dry_run.h"
#include "passes/plan/evaluate.h"

struct StepOutcome {
  bool isKnown;
  /// As in StepFacts.
  bool isAssumed;
  Reason reason;
  /// Of the step, or of one behind it.
  Inexact inexact;
};

static int comparePositions(const void *a, const void *b) {
  return *(const int *)a - *(const int *)b;
}

void sortPositions(int *positions) {
  if (positions)
    qsort(positions, arrlenu(positions), sizeof(int), comparePositions);
}

/// With `known`, it stops at the steps that have been evaluated. One that was assumed counts as
/// such only while the engine declines jobs.
static int *collectSteps(SinkRound *round, const MlirValue *values, ptrdiff_t count,
                         const struct StepOutcome *known) {
  const Constants *constants = constantsOf(round);
  struct {
    intptr_t key;
  } *found = NULL;
  for (ptrdiff_t i = 0; i < count; ++i)
    if (stepOfValue(round, values[i]) >= 0)
      hmputs(found, (typeof(*found)){stepOfValue(round, values[i])});
  int *steps = NULL;
  for (ptrdiff_t i = 0; i < hmlen(found); ++i) {
    if (known && known[found[i].key].isKnown &&
        (!known[found[i].key].isAssumed || evaluatorEngine(round->evaluator)->declinesLargeJobs))
      continue;
    arrput(steps, (int)found[i].key);
    FOR_EACH_INPUT (input, constants, &constants->steps[arrlast(steps)]) {
      hmputs(found, (typeof(*found)){input->step});
    }
  }
  hmfree(found);
  sortPositions(steps);
  return steps;
}

int *stepsBehind(SinkRound *round, const MlirValue *values, ptrdiff_t count) {
  return collectSteps(round, values, count, NULL);
}

void spendSteps(SinkRound *round, const int *steps) {
  for (ptrdiff_t i = 0; i < arrlen(steps); ++i)
    if (constantsOf(round)->steps[steps[i]].kind != STEP_ARGUMENT)
      arrput(round->spent, constantsOf(round)->steps[steps[i]].op);
}

static struct StepOutcome evaluateStep(SinkRound *round, const Step *step) {
  struct StepOutcome outcome = {.isKnown = true, .reason = REASON_NO_VALUE};
  if (step->kind == STEP_ARGUMENT || failed(round->status))
    return outcome;
  FOR_EACH_INPUT (input, constantsOf(round), step) {
    const struct StepOutcome *before = &round->outcomes[input->step];
    if (!input->isRead)
      continue;
    outcome.isAssumed |= before->isAssumed;
    outcome.inexact = outcome.inexact ? outcome.inexact : before->inexact;
    if (before->reason) {
      outcome.reason = before->reason;
      return outcome;
    }
  }
  Status status = runOrAssume(round->evaluator, step->op, evaluatorRun, &outcome.isAssumed);
  if (status.code == CODE_ERROR)
    round->status = status;
  else
    outcome.reason = status.reason;
  if (isOk(status) && !outcome.inexact && round->rewriter.session->report)
    outcome.inexact = findInexactFold(&round->inexactSearch, step->op);
  return outcome;
}

static Engine *engineOf(SinkRound *round) {
  if (!round->evaluator) {
    round->inexactSearch.symbols = round->rewriter.analyses.symbols;
    round->evaluator =
        evaluatorForSession(round->rewriter.session, round->rewriter.analyses.symbols);
    round->outcomes = allocate(arrlenu(constantsOf(round)->steps), sizeof(struct StepOutcome));
  }
  return evaluatorEngine(round->evaluator);
}

Reason evaluateConstant(SinkRound *round, MlirValue value) {
  engineOf(round);
  int *steps = collectSteps(round, &value, 1, round->outcomes);
  for (ptrdiff_t i = 0; i < arrlen(steps); ++i)
    round->outcomes[steps[i]] = evaluateStep(round, &constantsOf(round)->steps[steps[i]]);
  arrfree(steps);
  return round->outcomes[stepOfValue(round, value)].reason;
}

Inexact inexactnessOf(SinkRound *round, MlirValue value) {
  return round->outcomes[stepOfValue(round, value)].inexact;
}

static bool computeSplat(SinkRound *round, MlirValue value) {
  Value *known = evaluateConstant(round, value) ? NULL : evaluatorLookup(round->evaluator, value);
  return known && !known->initialised && shapeElements(&known->shape) &&
         (shapeElements(&known->shape) > 1 || valueCompute(engineOf(round), known)) &&
         valueIsSplat(known);
}

bool evaluateInteger(SinkRound *round, MlirValue value, int64_t *number) {
  MlirType type = builtinTypeOf(mlirValueGetType(value));
  Element element = elementOf(type);
  bool isInteger = mlirTypeIsAIndex(elementTypeOf(type)) || mlirTypeIsAInteger(elementTypeOf(type));
  if (stepOfValue(round, value) < 0 || !isInteger || element.kind == ELEMENT_NONE ||
      element.bits > 64)
    return false;
  // It decides what the rest of the run sees, so a dry run computes it too.
  Engine *engine = engineOf(round);
  engine->declinesLargeJobs = false;
  bool isKnown = computeSplat(round, value);
  engine->declinesLargeJobs = round->rewriter.session->options.dryRun;
  if (isKnown)
    *number = valueInteger(evaluatorLookup(round->evaluator, value), element.bits);
  return isKnown;
}
