// The head of the table: what a call gained, and whether the answers can have changed.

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
  for (; amount >= 999.5; amount /= 1000)
    ++unit;
  if (count < 100000)
    snprintf(text.text, sizeof text.text, "%" PRId64, count);
  else
    snprintf(text.text, sizeof text.text, "%.*f %c", (amount < 99.95) + (amount < 9.995), amount,
             units[unit]);
  return text;
}

typedef struct {
  int64_t amount;
  bool isLowerBound;
} Figure;

/// Two lower bounds tell nothing of the change.
static void printFigures(const char *name, int width, SizeText (*format)(int64_t), Figure before,
                         Figure after, FILE *out) {
  fprintf(out, "  %-*s", width, name);
  for (int i = 0; i < 2; ++i) {
    Figure figure = i ? after : before;
    char *text = formatText("%s%s", figure.isLowerBound ? ">= " : "", format(figure.amount).text);
    fprintf(out, "  %13s", text);
    free(text);
  }
  if (!before.isLowerBound && !after.isLowerBound && before.amount &&
      before.amount != after.amount) {
    double percent = 100 * (double)(after.amount - before.amount) / (double)before.amount;
    // Rounding must not turn a small rest or a small change into none.
    int digits = fabs(percent) < 1 ? 2 : 1;
    double least = after.amount ? -99.9 : -100;
    fprintf(out, "  %+7.*f%%", digits, copysign(fmax(fabs(fmax(percent, least)), 0.01), percent));
  }
  fputc('\n', out);
}

static bool isLowerBound(PrerunReportCost cost) {
  return cost.hasDynamicShapes || cost.hasUnknownOps || cost.hasUnknownControlFlow;
}

static void printCall(PrerunReportCall call, int width, FILE *out) {
  PrerunReportCost a = call.before, b = call.after;
  bool aIsBound = isLowerBound(a), bIsBound = isLowerBound(b);
  printFigures("  ops", width, countText, (Figure){a.ops, a.hasUnknownControlFlow},
               (Figure){b.ops, b.hasUnknownControlFlow}, out);
  printFigures("  arithmetic", width, countText, (Figure){a.arithmetic, aIsBound},
               (Figure){b.arithmetic, bIsBound}, out);
  printFigures("  bytes read", width, sizeText, (Figure){a.bytesRead, aIsBound},
               (Figure){b.bytesRead, bIsBound}, out);
  printFigures("  bytes written", width, sizeText, (Figure){a.bytesWritten, aIsBound},
               (Figure){b.bytesWritten, bIsBound}, out);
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
    printCall(report->calls[i], width, out);
  }
  printFigures("model size", width, sizeText, (Figure){report->totals.modelBytesBefore, false},
               (Figure){report->totals.modelBytesAfter, false}, out);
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

void printSummary(const Report *report, FILE *out) {
  if (report->totals.isDryRun)
    fputs("  dry run: nothing was changed or written\n", out);
  for (ptrdiff_t i = 0; i < arrlen(report->assumptions); ++i)
    fprintf(out, "  assumed: %s\n", report->assumptions[i]);
  printGains(report, out);
  if (report->totals.isBitExact)
    fputs("  bit-exact: the answers do not change\n", out);
  for (ptrdiff_t i = 0; i < arrlen(report->inexact); ++i) {
    PrerunReportInexact one = report->inexact[i];
    bool isOfParameters = one.kind == describeInexact(INEXACT_NARROWED).kind;
    fprintf(out, "  not bit-exact: %" PRId64 " %s%s %s\n", one.count,
            isOfParameters ? "parameter" : "op", plural(one.count), one.why);
  }
  printChecks(report, out);
  fputc('\n', out);
}
