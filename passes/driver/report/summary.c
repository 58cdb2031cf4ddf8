#include "passes/driver/report/summary.h"

#include "passes/driver/report/formats.h"

#include <inttypes.h>
#include <math.h>

enum { LONGEST_NAME = 40, MOST_CHECKS = 6 };

/// Such as "812" or "3.64 G".
static SizeText countText(int64_t count) {
  static const char units[] = "kMGTPE";
  SizeText text;
  double amount = (double)count / 1000;
  size_t unit = 0;
  for (; amount >= 999.5; ++unit)
    amount /= 1000;
  if (count < 100000)
    snprintf(text.text, sizeof text.text, "%" PRId64, count);
  else
    snprintf(text.text, sizeof text.text, "%.*f %c", (amount < 99.95) + (amount < 9.995), amount,
             units[unit]);
  return text;
}

static SizeText figureText(SizeText amount, bool isLowerBound) {
  SizeText text;
  snprintf(text.text, sizeof text.text, "%s%.20s", isLowerBound ? ">= " : "", amount.text);
  return text;
}

/// Rounding must not turn a small rest or a small change into none.
static SizeText changeText(int64_t before, int64_t after) {
  SizeText text = {"<0.01%"};
  double percent = fmax(100 * (double)(after - before) / (double)before, after ? -99.9 : -100);
  if (fabs(percent) >= 0.01)
    snprintf(text.text, sizeof text.text, "%+.*f%%", fabs(percent) < 1 ? 2 : 1, percent);
  return text;
}

/// Lower bounds tell nothing of the change.
static Gain describeGain(const char *name, SizeText (*format)(int64_t), int64_t before,
                         int64_t after, bool isBoundBefore, bool isBoundAfter) {
  bool hasChange = !isBoundBefore && !isBoundAfter && before && before != after;
  return (Gain){name, figureText(format(before), isBoundBefore),
                figureText(format(after), isBoundAfter),
                hasChange ? changeText(before, after) : (SizeText){""}};
}

static bool isLowerBound(PrerunReportCost cost) {
  return cost.hasDynamicShapes || cost.hasUnknownOps || cost.hasUnknownControlFlow;
}

void describeCall(PrerunReportCall call, Gain gains[NUM_CALL_GAINS]) {
  PrerunReportCost a = call.before, b = call.after;
  bool aIsBound = isLowerBound(a), bIsBound = isLowerBound(b);
  gains[0] = describeGain("ops", countText, a.ops, b.ops, a.hasUnknownControlFlow,
                          b.hasUnknownControlFlow);
  gains[1] = describeGain("arithmetic", countText, a.arithmetic, b.arithmetic, aIsBound, bIsBound);
  gains[2] = describeGain("bytes read", sizeText, a.bytesRead, b.bytesRead, aIsBound, bIsBound);
  gains[3] =
      describeGain("bytes written", sizeText, a.bytesWritten, b.bytesWritten, aIsBound, bIsBound);
}

Gain describeModel(const Report *report) {
  return describeGain("model size", sizeText, report->totals.modelBytesBefore,
                      report->totals.modelBytesAfter, false, false);
}

static void printGain(const Gain *gain, int indent, int width, FILE *out) {
  fprintf(out, "  %*s%-*s  %13s  %13s", indent, "", width - indent, gain->name, gain->before.text,
          gain->after.text);
  if (*gain->change.text)
    fprintf(out, "  %8s", gain->change.text);
  fputc('\n', out);
}

static void printGains(const Report *report, FILE *out) {
  static const char title[] = "one call of @";
  int64_t longest = (int64_t)strlen("main");
  for (ptrdiff_t i = 0; i < arrlen(report->calls); ++i)
    longest = maxInt(longest, (int64_t)report->calls[i].function.length);
  int nameWidth = (int)minInt(longest, LONGEST_NAME), width = nameWidth + (int)strlen(title);
  for (ptrdiff_t i = 0; i < arrlen(report->calls); ++i) {
    char *name = displayText(report->context, report->calls[i].function, LONGEST_NAME);
    fprintf(out, "  %s%-*s  %13s  %13s  %8s\n", title, nameWidth, name, "before", "after",
            "change");
    free(name);
    Gain gains[NUM_CALL_GAINS];
    describeCall(report->calls[i], gains);
    for (int g = 0; g < NUM_CALL_GAINS; ++g)
      printGain(&gains[g], 2, width, out);
  }
  if (!report->calls)
    printGain(&(Gain){"", {"before"}, {"after"}, {"change"}}, 0, width, out);
  Gain size = describeModel(report);
  printGain(&size, 0, width, out);
  char **notes = collectNotes(report);
  for (ptrdiff_t i = 0; i < arrlen(notes); ++i)
    fprintf(out, "  %s\n", notes[i]);
  freeTextArray(notes);
}

static void printCheck(const Report *report, PrerunReportCheck check, FILE *out) {
  char *name = displayText(report->context, check.name, LONGEST_NAME);
  if (check.result < 0)
    fprintf(out, "global @%s", name);
  else
    fprintf(out, "@%s result %" PRIdPTR, name, check.result);
  free(name);
  if (check.difference > 0)
    fprintf(out, " differs by at most %.2g (bound %.2g, values up to %.2g)\n", check.difference,
            check.bound, check.magnitude);
  else
    fputs(check.bound > 0 ? " does not differ\n" : " is the same bit for bit\n", out);
}

static void printChecks(const Report *report, FILE *out) {
  ptrdiff_t count = arrlen(report->checks), shown = count > MOST_CHECKS ? MOST_CHECKS - 1 : count;
  for (ptrdiff_t i = 0; i < shown; ++i) {
    fputs("  check: ", out);
    printCheck(report, report->checks[i], out);
  }
  if (shown == count)
    return;
  PrerunReportCheck worst = report->checks[shown];
  for (ptrdiff_t i = shown; i < count; ++i)
    worst = report->checks[i].difference > worst.difference ? report->checks[i] : worst;
  fprintf(out, "  check: of %td more, the worst: ", count - shown);
  printCheck(report, worst, out);
}

void printExactness(const Report *report, const char *before, const char *after, FILE *out) {
  if (report->totals.isBitExact)
    fprintf(out, "%sbit-exact: the answers do not change%s", before, after);
  for (ptrdiff_t i = 0; i < arrlen(report->inexact); ++i) {
    PrerunReportInexact one = report->inexact[i];
    bool isOfParameters = one.kind == describeInexact(INEXACT_NARROWED).kind;
    fprintf(out, "%snot bit-exact: %" PRId64 " %s%s %s%s", before, one.count,
            isOfParameters ? "parameter" : "op", plural(one.count), one.why, after);
  }
}

void printSummary(const Report *report, FILE *out) {
  printGains(report, out);
  printExactness(report, "  ", "\n", out);
  printChecks(report, out);
  if (report->totals.isDryRun)
    fputs("  dry run: nothing was changed or written\n", out);
  for (ptrdiff_t i = 0; i < arrlen(report->assumptions); ++i)
    fprintf(out, "  assumed: %s\n", report->assumptions[i]);
  fputc('\n', out);
}
