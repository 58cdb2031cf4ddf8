#include "passes/transforms/sink/movable.h"

#include "capi/core/marks.h"
#include "passes/ops/func/function.h"
#include "passes/ops/model_dialect.h"
#include "passes/ops/roles.h"
#include "passes/transforms/sink/cloning.h"
#include "passes/transforms/sink/steps.h"

bool restsOnArgument(SinkRound *round, MlirValue value) {
  int *steps = stepsBehind(round, &value, 1);
  bool does = false;
  for (ptrdiff_t i = 0; i < arrlen(steps); ++i)
    does |= constantsOf(round)->steps[steps[i]].kind == STEP_ARGUMENT;
  arrfree(steps);
  return does;
}

Reason reasonForNoValue(SinkRound *round, const Step *step) {
  if (step->kind == STEP_ARGUMENT)
    return REASON_NO_VALUE;
  return step->kind == STEP_ROOT && !opHas(step->op, TRAIT_INLINED)
             ? evaluateConstant(round, constantsOf(round)->values[step->firstValue].value)
             : REASON_NONE;
}

/// What the steps behind a value have in common.
typedef struct {
  /// Why they cannot be copied, and why a weight among them has no value.
  Reason reason, noValue;
} Ancestry;

static Ancestry ancestryOf(SinkRound *round, const Step *step, const Ancestry *all) {
  Ancestry own = {REASON_NONE, reasonForNoValue(round, step)};
  if (step->kind != STEP_ARGUMENT && !stepCanBeCopied(round, step->op))
    own.reason = REASON_CALLEE;
  FOR_EACH_INPUT (input, constantsOf(round), step) {
    own.reason = own.reason ? own.reason : all[input->step].reason;
    own.noValue = own.noValue ? own.noValue : all[input->step].noValue;
  }
  return own;
}

/// The value, or what it is a view of. A view costs nothing to repeat.
static MlirValue behindViews(SinkRound *round, MlirValue value) {
  for (MlirOperation op; (op = definingOp(value)).ptr && mlirOperationGetNumOperands(op) &&
                         (opIsView(op) || opHidesConstant(op)) &&
                         stepOfValue(round, mlirOperationGetOperand(op, 0)) >= 0;)
    value = mlirOperationGetOperand(op, 0);
  return value;
}

static bool isComputed(SinkRound *round, MlirValue value) {
  return constantsOf(round)->steps[stepOfValue(round, value)].kind == STEP_WORK;
}

void judgeValues(Movability *movability, const MlirValue *values) {
  SinkRound *round = movability->round;
  if (!values)
    return;
  Ancestry *all = allocate(arrlenu(constantsOf(round)->steps), sizeof(Ancestry));
  int *steps = stepsBehind(round, values, arrlen(values));
  for (ptrdiff_t i = 0; i < arrlen(steps); ++i)
    all[steps[i]] = ancestryOf(round, &constantsOf(round)->steps[steps[i]], all);
  Trial trial = {.rewriter = &round->rewriter};
  for (ptrdiff_t i = 0; i < arrlen(values); ++i)
    if (isComputed(round, behindViews(round, values[i])))
      trialNote(&trial, behindViews(round, values[i]), CHANGE_QUERIED);
  if (isOk(round->status))
    round->status = trialRun(&trial);
  for (ptrdiff_t i = 0; isOk(round->status) && i < arrlen(values); ++i) {
    Ancestry own = all[stepOfValue(round, values[i])];
    MlirValue source = behindViews(round, values[i]);
    Reason reason = own.noValue ? (round->willHoist ? REASON_NONE : own.noValue)
                                : (round->willFold ? REASON_NONE : REASON_FOLDABLE);
    reason = reason ? reason : own.reason;
    if (!reason && isComputed(round, source) && trialPlanReason(&trial, source))
      reason = REASON_CALLEE;
    if (!reason && resultMustStayInPlace(&round->carried, values[i]))
      reason = REASON_IN_PLACE;
    hmput(movability->reasons, values[i], reason);
  }
  trialDestroy(&trial);
  arrfree(steps);
  free(all);
}

void draftSteps(SinkRound *round, Draft *draft, const int *steps, ValueCopy **copies) {
  for (ptrdiff_t i = 0; i < arrlen(steps); ++i)
    copyOp(round, draft, constantsOf(round)->steps[steps[i]].op, copies);
}
