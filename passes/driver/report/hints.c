#include "passes/driver/report/hints.h"

#include <inttypes.h>

/// The words go on from the option, or stand alone if that is null.
typedef struct {
  const char *option, *words;
} Hint;

#define NOTHING(why) {NULL, "no option folds it: " why}

static const Hint hints[NUM_REASONS] = {
    [REASON_FILL] = {"max-growth=inf", "would store it, which seldom pays"},
    [REASON_BROADCAST] = {"max-growth=inf", "would store it at full size, which seldom pays"},
    [REASON_WIDENING] = {"max-growth=inf", "would store the wider weight"},
    [REASON_WORK] = {"max-work=inf", "would take the time, if the op ever ends"},
    [REASON_MEMORY] = {NULL,
                       "run with more memory, or with export=, which streams results to a file"},
    [REASON_FOREIGN_PARAMETER] =
        {NULL, "export the model with its weights as arguments or extern globals"},
    [REASON_FOLDABLE] = {NULL, "run prerun or prerun-fold first"},
    [REASON_CODE_SIZE] = NOTHING("the copies of the code would be too large"),
    [REASON_DIVISION] = NOTHING("it has no defined result; check the model"),
    [REASON_POISON] = NOTHING("it has no defined result; check the model"),
    [REASON_OUT_OF_RANGE] = NOTHING("it has no defined result; check the model"),
    [REASON_UNINITIALISED] = NOTHING("it has no defined result; check the model"),
    [REASON_ASSERTION] = NOTHING("the program must still stop there; check the model"),
    [REASON_KERNEL_FAILED] = NOTHING("the program must still stop there; check the model"),
    [REASON_EFFECT] = NOTHING("each call must run it"),
    [REASON_SHARDED] = NOTHING("each device must run it"),
    [REASON_BARRIER] = {NULL, "remove the barrier from the model"},
    [REASON_IN_PLACE] = NOTHING("a constant cannot be written to"),
    [REASON_BACK_END] = NOTHING("the model would be slower"),
    [REASON_VIEW] = {NULL, "there is nothing to gain: it costs a call nothing"},
    [REASON_CALLERS] = {NULL,
                        "pass the same weights at every call, or give each caller its own copy"},
    [REASON_CALLEE] = {NULL, "inline the function, or make it private and call it directly"},
    [REASON_LAYER] = {NULL, "unroll the loop over the layers"},
    [REASON_OTHER_USER] = NOTHING("absorbing it would change what the other user reads"),
    [REASON_NO_FILTER] = NOTHING("there is nothing to absorb it into"),
    [REASON_PRECISION] = NOTHING("the answer could move by more than rounding"),
    [REASON_SENSITIVE] = NOTHING("the answer could move by more than rounding"),
    [REASON_RANGE] = NOTHING("the answer could move by more than rounding")};

/// The size is rounded up, to a whole number of a unit that the option takes.
static char *growthOption(int64_t bytes) {
  static const char *const units[] = {"", "KiB", "MiB", "GiB", "TiB"};
  if (bytes <= 0 || bytes >= INT64_MAX / 2)
    return duplicateText("max-growth=inf");
  size_t unit = 0;
  for (; bytes >= 10 << 10 && unit + 1 < COUNT_OF(units); ++unit)
    bytes = divideRoundingUp(bytes, 1024);
  return formatText("max-growth=%" PRId64 "%s", bytes, units[unit]);
}

/// The options that give a weight its value. Null if none can, or if it has one.
static const char *optionsForValue(const ReportWeight *weight) {
  if (!weight || weight->hasValue)
    return NULL;
  return weight->key.name.ptr        ? "parameters=FILE"
         : weight->key.argument >= 0 ? "param-names=FILE parameters=FILE"
                                     : NULL;
}

static Hint hintForValue(const ReportWeight *weight, Reason reason, bool canHoist) {
  const char *option = optionsForValue(weight);
  if (option)
    return (Hint){option, canHoist ? "would give the values; without them, hoist=true runs it once"
                                   : "would give the values"};
  return (Hint){NULL, reason == REASON_ELIDED ? "export the model again with its weights"
                                              : "name its weights, and give them in parameters="};
}

static Hint hintForUnknownOp(const Report *report, const ReportEntry *entry) {
  MlirStringRef name = mlirIdentifierStr(entry->unknownOp.ptr ? entry->unknownOp : entry->node.op);
  const char *dot = memchr(name.data, '.', name.length);
  name.length = dot ? (size_t)(dot - name.data) : name.length;
  bool isInPackage =
      refEquals(name, "stablehlo") || refEquals(name, "chlo") || refEquals(name, "torch");
  return (Hint){reportHoldText(report, formatText("lower-with=%.*s:PIPELINE", REF_ARGS(name))).data,
                isInPackage
                    ? "would tell Prerun how to evaluate it; the Python package does that itself"
                    : "would tell Prerun how to evaluate it"};
}

/// An input that was evaluated, and is only not worth storing, holds nothing back.
static Hint hintOfInputs(const Report *report, const ReportEntry *entry) {
  for (ptrdiff_t i = 0; i < arrlen(entry->node.inputs); ++i) {
    const ReportEntry *input = &report->entries[entry->node.inputs[i]];
    if (input->hint && input->reason != REASON_FILL && input->reason != REASON_BROADCAST &&
        input->reason != REASON_WIDENING && input->reason != REASON_GROWTH &&
        input->reason != REASON_VIEW)
      return (Hint){input->option, input->hint};
  }
  return (Hint){NULL, "it can go only once its input does"};
}

static Hint findHint(const Report *report, const ReportEntry *entry, const ReportWeight *weight,
                     bool canHoist) {
  switch (entry->reason) {
  case REASON_GROWTH:
    return (Hint){reportHoldText(report, growthOption(report->totals.neededGrowth)).data,
                  "would take the work that stayed for growth"};
  case REASON_ELIDED:
  case REASON_NO_VALUE:
    return hintForValue(weight, entry->reason, canHoist);
  case REASON_UNKNOWN_OP:
    return hintForUnknownOp(report, entry);
  case REASON_INPUT_STAYED:
    return hintOfInputs(report, entry);
  case REASON_NO_GLOBAL:
  case REASON_GUARDED:
  case REASON_LITERAL:
  case REASON_PLACE:
    if (entry->reason == REASON_NO_GLOBAL && entry->isDynamic)
      return (Hint){"input-shapes=SHAPES", "would fix its shape, so that it can be hoisted"};
    return optionsForValue(weight)
               ? (Hint){optionsForValue(weight), "would fold it, where hoisting cannot"}
               : (Hint)NOTHING("it can be neither evaluated nor hoisted");
  case REASON_UNSUPPORTED_OP:
  case REASON_UNSUPPORTED_TYPE:
  case REASON_NO_CONVERSION:
  case REASON_FAULTY_CONVERSION:
  case REASON_UNSPECIFIED:
  case REASON_LIMIT:
    return canHoist
               ? (Hint){"hoist=true", "would let the back end run it once, if it can be hoisted"}
               : (Hint)NOTHING("only the back end can compute it");
  default:
    return hints[entry->reason].words ? hints[entry->reason] : (Hint){NULL, "no option folds it"};
  }
}

void addHint(const Report *report, ReportEntry *entry, const ReportWeight *weight) {
  Hint hint = findHint(report, entry, weight, entry->isStep && !report->hasHoisted);
  // The table tells hints apart by their addresses.
  entry->option = hint.option ? reportHoldText(report, duplicateText(hint.option)).data : NULL;
  entry->hint = reportHoldText(report, duplicateText(hint.words)).data;
}
