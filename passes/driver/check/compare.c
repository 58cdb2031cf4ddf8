// Exact rewrites must give the same bits. The others may move an answer by rounding, and how far
// that is depends on the model: on its depth, its types, and what cancels in it. So the bound is
// measured. The original runs again with its weights and the factors of its sums perturbed by the
// size of a rounding error, and the run may move an answer a few times as far as that does.

#include "passes/driver/check/compare.h"

#include "passes/driver/check/random.h"
#include "passes/ops/model_dialect.h"
#include "passes/plan/reasons.h"
#include "passes/transforms/bind/resource_keys.h"

#include <math.h>

/// A perturbed run is a sample, so the bound leaves this margin over the largest of several.
static const double margin = 4;
enum { MOST_PERTURBED_RUNS = 4 };

#define GIVE_INPUTS "give inputs that suit the model with check-inputs=FILE"

/// Why a check cannot go on. The message is null if it can.
typedef struct {
  MlirLocation location;
  char *message;
  /// Whether other inputs might do better, and whether more of the same might.
  bool dependsOnInputs, needsMoreCalls;
} CheckError;

/// A model dialect's lowering may need static shapes, and refinement gives it none.
static bool lacksStaticShapes(MlirOperation op) {
  bool lacks = false;
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); ++i)
    lacks |= !typeHasStaticShape(builtinTypeOf(operandType(op, i)));
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); ++i)
    lacks |= !typeHasStaticShape(builtinTypeOf(resultType(op, i)));
  return lacks && opRowOf(op)->model;
}

static CheckError explainFailure(const Calls *calls, CheckSide side, Reason reason) {
  const Execution *execution = &calls->executions[side];
  MlirOperation op = execution->failedOp.ptr ? execution->failedOp : execution->module;
  const char *start =
      side == BEFORE ? "check cannot run" : "check failed: the new module cannot run";
  CheckError error = {mlirOperationGetLocation(op),
                      .dependsOnInputs = reasonIsAboutElements(reason)};
  MlirStringRef weight = execution->missingWeight;
  if (reason == REASON_NO_VALUE && weight.length && !isElidedKey(weight)) {
    error.message = formatText("%s without the weight '%.*s'%s", start, REF_ARGS(weight),
                               side == BEFORE ? "; give it with parameters= or check-inputs=FILE"
                                              : ", which the export lacks");
    return error;
  }
  const char *words = reason == REASON_WORK                        ? "a loop does not seem to end"
                      : reason == REASON_NO_VALUE && weight.length ? reasonInWords(REASON_ELIDED)
                                                                   : reasonInWords(reason);
  const char *advice = "";
  if (side == BEFORE && reason == REASON_WORK)
    advice = "; " GIVE_INPUTS ", or wait for it with max-work=inf";
  else if (side == BEFORE && error.dependsOnInputs)
    advice = "; " GIVE_INPUTS;
  else if (side == BEFORE && reason == REASON_UNSUPPORTED_OP && !opRowOf(op)->converter)
    advice = bridgeOpIsCall(op) ? "; the function that it calls needs a body"
                                : "; give a lowering of its dialect with lower-with=";
  else if (side == BEFORE && (reason == REASON_UNSUPPORTED_OP || reason == REASON_NO_CONVERSION))
    advice = lacksStaticShapes(op) ? "; check an export with static shapes"
                                   : "; check an export in which the op is decomposed";
  else if (side == BEFORE && reason == REASON_NO_VALUE)
    advice = "; export the model with its weights, or with their names for parameters=";
  error.message = formatText("%s '%.*s': %s%s", start, REF_ARGS(opName(op)), words, advice);
  return error;
}

/// As callsRun, but a reason becomes `*error`, which is not emitted yet.
static Status runSide(Calls *calls, CheckSide side, uint32_t perturbation, Answer **answers,
                      CheckError *error) {
  Status status = callsRun(calls, side, perturbation, answers);
  if (status.code != CODE_STAYS)
    return status;
  if (engineIsCancelled(calls->inputs.engine))
    return errorOfCancelledRun(mlirOperationGetLocation(calls->executions[side].module));
  *error = explainFailure(calls, side, status.reason);
  return STATUS_OK;
}

/// The caller frees it.
static char *describe(const Observed *observed) {
  MlirStringRef name = symbolName(observed->ops[BEFORE]);
  return observed->result < 0 ? formatText("global @%.*s", REF_ARGS(name))
                              : formatText("result %td of @%.*s", observed->result, REF_ARGS(name));
}

static Summary summarise(const Calls *calls, const Answer *answers, ptrdiff_t observed) {
  Summary summary = {0};
  for (ptrdiff_t i = observed; i < arrlen(answers); i += arrlen(calls->observed))
    summaryAdd(&summary, &answers[i]);
  return summary;
}

/// The most that an answer of this size moves by its own rounding.
static double roundingOf(const Observed *observed, double magnitude) {
  MlirType element = elementTypeOf(observed->type);
  if (mlirTypeIsAComplex(element))
    element = mlirComplexTypeGetElementType(element);
  return perturbationOf(element) * magnitude;
}

/// Whether the inputs move the answers by more than `least`. Given inputs are the same in every
/// call, so the answers' elements must then differ instead.
static bool varies(const Calls *calls, const Answer *answers, ptrdiff_t observed,
                   const Summary *summary, double least) {
  Difference difference = {0};
  for (ptrdiff_t i = observed; i < arrlen(answers); i += arrlen(calls->observed))
    differenceAdd(&difference, &answers[observed], &answers[i]);
  bool hasSpread = answers[observed].count == 1 || summary->highest - summary->lowest > least;
  return summary->numFinite && (difference.differsInKind || difference.largest > least ||
                                (calls->observed[observed].hasGivenInputs && hasSpread));
}

/// An answer that is NaN, or that the inputs do not move, would be the same after a fault. One may
/// well be constant, as a size or the winning class is, if some other is not.
static CheckError findSilentResult(const Calls *calls, const Answer *answers) {
  const Observed *silent = NULL;
  bool someVary = false, isFinite = true;
  for (ptrdiff_t i = 0; isFinite && i < arrlen(calls->observed); ++i) {
    const Observed *observed = &calls->observed[i];
    Summary summary = summarise(calls, answers, i);
    bool isNan = observed->result >= 0 && summary.numNans == summary.count;
    if (!summary.count || (!isNan && !observed->readsInputs))
      continue;
    if (varies(calls, answers, i, &summary, 0)) {
      someVary = true;
      continue;
    }
    silent = observed;
    isFinite = summary.numFinite;
  }
  if (!silent || (someVary && isFinite))
    return (CheckError){0};
  char *name = describe(silent);
  char *message =
      formatText(isFinite ? "the inputs do not move %s, so check may miss a fault; " GIVE_INPUTS
                          : "check cannot tell whether the answers change, as %s is all NaN or "
                            "infinite; " GIVE_INPUTS,
                 name);
  free(name);
  return (CheckError){mlirOperationGetLocation(silent->ops[BEFORE]), message, true, isFinite};
}

/// Where the signal dies out on its way through the layers, so does a fault.
static void warnIfInsensitive(const Calls *calls, const Answer *answers, ptrdiff_t position,
                              const Summary *summary, double magnitude) {
  const Observed *observed = &calls->observed[position];
  if (!observed->readsInputs || !summary->count || !answers[position].hasFloats ||
      varies(calls, answers, position, summary, roundingOf(observed, magnitude)))
    return;
  char *name = describe(observed);
  char *message = formatText(
      "the inputs move %s by no more than rounding, so check may miss a fault; " GIVE_INPUTS, name);
  bridgeEmitWarning(mlirOperationGetLocation(observed->ops[BEFORE]), message);
  free(message);
  free(name);
}

/// Finds inputs on which the original runs and its answers tell something, and gives those answers.
/// If no inputs move them, it warns and sets `*hasWarned`.
static Status runOriginal(Calls *calls, Answer **answers, bool *hasWarned) {
  // The second call finds the globals that the first has set.
  enum { FEW_CALLS = 2, MORE_CALLS = 6 };
  CheckError first = {0};
  Status status;
  bool isBlocked;
  calls->numCalls = FEW_CALLS;
  do {
    CheckError error = {0};
    answersDestroy(*answers);
    *answers = NULL;
    status = runSide(calls, BEFORE, 0, answers, &error);
    if (isOk(status) && !error.message)
      error = findSilentResult(calls, *answers);
    isBlocked = error.message;
    if (first.message)
      free(error.message);
    else
      first = error;
    if (!error.dependsOnInputs)
      break;
    bool callsMore = error.needsMoreCalls && calls->numCalls == FEW_CALLS;
    calls->numCalls = callsMore ? MORE_CALLS : FEW_CALLS;
    calls->inputs.seeding += !callsMore;
  } while (calls->inputs.seeding < NUM_SEEDINGS);
  if (isBlocked && !first.needsMoreCalls)
    return emitIfError(first.location, first.message);
  // No inputs do better than the first, on which the original ran.
  if (isBlocked && isOk(status)) {
    answersDestroy(*answers);
    *answers = NULL;
    calls->numCalls = FEW_CALLS;
    calls->inputs.seeding = SEEDING_WIDE;
    CheckError error = {0};
    status = runSide(calls, BEFORE, 0, answers, &error);
    status = firstFailure(status, emitIfError(error.location, error.message));
    bridgeEmitWarning(first.location, first.message);
    *hasWarned = true;
  }
  free(first.message);
  return status;
}

/// Runs a side, and adds to `differences` how far each observed answer is from `expected`.
static Status measure(Calls *calls, CheckSide side, uint32_t perturbation, const Answer *expected,
                      Difference *differences) {
  Answer *answers = NULL;
  CheckError error = {0};
  Status status = runSide(calls, side, perturbation, &answers, &error);
  for (ptrdiff_t own = 0; isOk(status) && !error.message && own < arrlen(calls->observed); ++own)
    for (ptrdiff_t i = own; i < arrlen(answers); i += arrlen(calls->observed))
      differenceAdd(&differences[own], &expected[i], &answers[i]);
  answersDestroy(answers);
  return firstFailure(status, emitIfError(error.location, error.message));
}

/// No perturbed run is needed to know that an answer may move by its own rounding.
static double boundOf(const Observed *observed, const Difference *difference,
                      const Difference *noise) {
  return fmax(margin * noise->largest, roundingOf(observed, difference->magnitude));
}

/// Perturbs the original until each difference is within its bound, or there are enough samples.
static Status measureNoise(Calls *calls, const Answer *expected, const Difference *differences,
                           Difference *noise) {
  for (uint32_t run = 1; run <= MOST_PERTURBED_RUNS; ++run) {
    bool isWithin = true;
    for (ptrdiff_t i = 0; i < arrlen(calls->observed); ++i)
      isWithin &=
          differences[i].largest <= boundOf(&calls->observed[i], &differences[i], &noise[i]);
    if (isWithin)
      break;
    TRY(measure(calls, BEFORE, run, expected, noise));
  }
  return STATUS_OK;
}

static Status judge(const Observed *observed, const Difference *difference, const Summary *summary,
                    bool mayRound, PrerunReportCheck *row) {
  MlirLocation location = mlirOperationGetLocation(observed->ops[BEFORE]);
  double range =
      summary->lowest < summary->highest ? summary->highest - summary->lowest : row->magnitude;
  char *name = describe(observed);
  Status status = STATUS_OK;
  if (difference->differsInKind)
    status = errorAt(location,
                     "check failed: %s has another shape, or a NaN or an infinity in "
                     "another place",
                     name);
  else if (difference->differs && !mayRound)
    status = errorAt(location,
                     "check failed: %s differs by up to %.2g, although every rewrite was "
                     "exact; its values reach %.2g",
                     name, row->difference, row->magnitude);
  else if (row->difference > row->bound)
    status = errorAt(location,
                     "check failed: %s differs by up to %.2g, and rounding explains only "
                     "%.2g; its values reach %.2g",
                     name, row->difference, row->bound, row->magnitude);
  else if (row->bound >= range && row->difference > margin * roundingOf(observed, row->magnitude))
    status = errorAt(
        location,
        "check cannot tell whether the answers change: %s differs by up to %.2g, and "
        "rounding alone can move it over its whole range of %.2g; use exact=true, or " GIVE_INPUTS,
        name, row->difference, range);
  free(name);
  return status;
}

Status compareAnswers(Calls *calls, Report *report) {
  ptrdiff_t count = arrlen(calls->observed);
  Difference *differences = allocate(2 * (size_t)count, sizeof(Difference));
  Difference *noise = differences + count;
  Answer *expected = NULL;
  bool mayRound = reportHasRoundingRewrite(report);
  bool hasWarned = false;
  Status status = runOriginal(calls, &expected, &hasWarned);
  if (isOk(status))
    status = measure(calls, AFTER, 0, expected, differences);
  if (isOk(status) && mayRound)
    status = measureNoise(calls, expected, differences, noise);
  bool hasRun = isOk(status);
  for (ptrdiff_t i = 0; hasRun && i < count; ++i) {
    const Observed *observed = &calls->observed[i];
    Summary summary = summarise(calls, expected, i);
    PrerunReportCheck row = {symbolName(observed->ops[BEFORE]), observed->result,
                             differences[i].largest,
                             mayRound ? boundOf(observed, &differences[i], &noise[i]) : 0,
                             fmax(fabs(summary.lowest), fabs(summary.highest))};
    status = firstFailure(status, judge(observed, &differences[i], &summary, mayRound, &row));
    if (!hasWarned)
      warnIfInsensitive(calls, expected, i, &summary, row.magnitude);
    arrput(report->checks, row);
  }
  answersDestroy(expected);
  free(differences);
  return status;
}
