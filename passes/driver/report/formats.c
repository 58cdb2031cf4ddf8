#include "passes/driver/report/formats.h"

const char *outcomeName(OpOutcome outcome) {
  static const char *const names[NUM_OUTCOMES] = {
      [OUTCOME_FOLDED] = "folded", [OUTCOME_HOISTED] = "hoisted",   [OUTCOME_STAYED] = "stayed",
      [OUTCOME_SPLIT] = "split",   [OUTCOME_ABSORBED] = "absorbed", [OUTCOME_FUSED] = "fused",
      [OUTCOME_MOVED] = "moved"};
  return names[outcome];
}

PrerunReportInexact describeInexact(Inexact kind) {
  static const PrerunReportInexact kinds[NUM_INEXACT] = {
      [INEXACT_ABSORBED] = {"absorbed", "absorbed into a filter or a bias; exact=true prevents it",
                            0},
      [INEXACT_MERGED] = {"merged", "of adapters merged into weights; exact=true prevents it", 0},
      [INEXACT_NARROWED] = {"narrowed", "rounded to the model's type on loading", 0},
      [INEXACT_TRANSCENDENTAL] = {"transcendental",
                                  "folded with functions such as exp, each within 1 ULP", 0},
      [INEXACT_SUM_ORDER] = {"sum-order",
                             "folded with sums that a back end may add up in another order", 0}};
  return kinds[kind];
}

int64_t countOutcome(const Report *report, OpOutcome outcome) {
  int64_t count = 0;
  for (ptrdiff_t i = 0; i < arrlen(report->entries); ++i)
    count += report->entries[i].outcome == outcome;
  return count;
}

char *locationToText(MlirLocation location) {
  char *text = attributeToText(mlirLocationGetAttribute(location));
  size_t start = strlen("loc("), length = strlen(text) - start - 1;
  memmove(text, text + start, length);
  text[length] = '\0';
  return text;
}

char *reportToText(const Report *report, PrerunReportFormat format) {
  TextBuilder builder;
  textBegin(&builder);
  (format == PRERUN_REPORT_JSON  ? printJson
   : format == PRERUN_REPORT_DOT ? printGraph
                                 : printTable)(report, builder.file);
  return textEnd(&builder);
}
