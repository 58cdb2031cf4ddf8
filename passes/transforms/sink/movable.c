#include "passes/transforms/sink/movable.h"

#include "capi/core/marks.h"
#include "passes/ops/func/function.h"
#include "passes/ops/model_dialect.h"
#include "passes/ops/roles.h"

bool restsOnArgument(SinkRound *round, MlirValue value) {
  int *steps = stepsBehind(round, &value, 1);
  bool does = false;
  for (ptrdiff_t i = 0; i < arrlen(steps); ++i)
    does |= constantsOf(round)->steps[steps[i]].kind == STEP_ARGUMENT;
  arrfree(steps);
  return does;
}

/// Nothing would renew what a callee hoists from the argument of a function that is done with.
static bool canFeedCallee(MlirValue argument) {
  MlirOperation function = mlirBlockGetParentOperation(blockOfValue(argument));
  return opIsFuncFunction(function) && !opAttribute(function, HOISTED_ATTRIBUTE).ptr;
}

/// What the steps behind a value have in common.
typedef struct {
  /// Why they cannot be copied, and why a weight among them has no value.
  Reason reason, noValue;
} Ancestry;

static Ancestry ancestryOf(SinkRound *round, const Step *step, const Ancestry *all) {
  MlirValue first =
      step->numValues ? constantsOf(round)->values[step->firstValue].value : (MlirValue){NULL};
  // In a ModelDialect, only the functions that the host calls are hoisted from.
  if (step->kind == STEP_ARGUMENT && opTableModelDialect())
    return (Ancestry){REASON_CALLEE, REASON_NO_VALUE};
  if (step->kind == STEP_ARGUMENT)
    return (Ancestry){canFeedCallee(first) ? REASON_NONE : REASON_CALLERS, REASON_NO_VALUE};
  Ancestry own = {stepCanBeCopied(round, step->op) ? REASON_NONE : REASON_CALLEE, REASON_NONE};
  if (step->kind == STEP_ROOT && !opHas(step->op, TRAIT_INLINED))
    own.noValue = evaluateConstant(round, first);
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
  for (ptrdiff_t i = 0; i < arrlen(steps); ++i) {
    const Step *step = &constantsOf(round)->steps[steps[i]];
    if (step->kind != STEP_ARGUMENT)
      copyOp(round, draft, step->op, copies);
  }
}
