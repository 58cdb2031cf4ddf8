#include "passes/driver/report/formats.h"

const char *outcomeName(OpOutcome outcome) {
  static const char *const names[NUM_OUTCOMES] = {
      [OUTCOME_FOLDED] = "folded", [OUTCOME_HOISTED] = "hoisted",   [OUTCOME_STAYED] = "stayed",
      [OUTCOME_SPLIT] = "split",   [OUTCOME_ABSORBED] = "absorbed", [OUTCOME_FUSED] = "fused",
      [OUTCOME_MOVED] = "moved"};
  return names[outcome];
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
