#include "passes/transforms/sink/steps.h"

#include "capi/core/data_type.h"
#include "passes/ops/model_dialect.h"
#include "passes/plan/dry_run.h"
#include "passes/plan/evaluate.h"

struct StepOutcome {
  bool isKnown;
  Reason reason;
};

static int comparePositions(const void *a, const void *b) {
  return *(const int *)a - *(const int *)b;
}

void sortPositions(int *positions) {
  if (positions)
    qsort(positions, arrlenu(positions), sizeof(int), comparePositions);
}

/// With `known`, it stops at the steps that have been evaluated.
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
    if (known && known[found[i].key].isKnown)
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

static Reason evaluateStep(SinkRound *round, const Step *step) {
  if (step->kind == STEP_ARGUMENT || failed(round->status))
    return REASON_NO_VALUE;
  FOR_EACH_INPUT (input, constantsOf(round), step) {
    if (input->isRead && round->outcomes[input->step].reason)
      return round->outcomes[input->step].reason;
  }
  bool isAssumed = evaluatorEngine(round->evaluator)->hasDeclined;
  Status status = runOrAssume(round->evaluator, step->op, evaluatorRun, &isAssumed);
  if (status.code != CODE_ERROR)
    return status.reason;
  round->status = status;
  return REASON_NO_VALUE;
}

Reason evaluateConstant(SinkRound *round, MlirValue value) {
  const Constants *constants = constantsOf(round);
  if (!round->evaluator) {
    round->evaluator =
        evaluatorForSession(round->rewriter.session, round->rewriter.analyses.symbols);
    round->outcomes = allocate(arrlenu(constants->steps), sizeof(struct StepOutcome));
  }
  int *steps = collectSteps(round, &value, 1, round->outcomes);
  for (ptrdiff_t i = 0; i < arrlen(steps); ++i)
    round->outcomes[steps[i]] =
        (struct StepOutcome){true, evaluateStep(round, &constants->steps[steps[i]])};
  arrfree(steps);
  return round->outcomes[stepOfValue(round, value)].reason;
}

bool evaluateInteger(SinkRound *round, MlirValue value, int64_t *number) {
  MlirType type = builtinTypeOf(mlirValueGetType(value));
  Element element = elementOf(type);
  bool isInteger = mlirTypeIsAIndex(elementTypeOf(type)) || mlirTypeIsAInteger(elementTypeOf(type));
  if (stepOfValue(round, value) < 0 || !isInteger || element.kind == ELEMENT_NONE ||
      element.bits > 64 || evaluateConstant(round, value))
    return false;
  Engine *engine = evaluatorEngine(round->evaluator);
  Value *known = evaluatorLookup(round->evaluator, value);
  if (!known || known->initialised || !shapeElements(&known->shape) ||
      (shapeElements(&known->shape) == 1 && !valueCompute(engine, known)) || !valueIsSplat(known))
    return false;
  *number = valueInteger(known, element.bits);
  return true;
}
