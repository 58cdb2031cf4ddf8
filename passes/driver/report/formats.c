#include "passes/driver/report/formats.h"

const char *outcomeName(OpOutcome outcome) {
  static const char *const names[NUM_OUTCOMES] = {
      [OUTCOME_FOLDED] = "folded", [OUTCOME_HOISTED] = "hoisted",   [OUTCOME_STAYED] = "stayed",
      [OUTCOME_SPLIT] = "split",   [OUTCOME_ABSORBED] = "absorbed", [OUTCOME_KEPT] = "kept"};
  return names[outcome];
}

static const struct {
  const char *key, *words;
} reasons[] = {
#define ROW(name, key, words) {key, words},
    FOR_EACH_REASON(ROW)
#undef ROW
};

const char *reasonKey(Reason reason) { return reasons[reason].key; }

const char *reasonWords(Reason reason) { return reasons[reason].words; }

int64_t countOutcome(const Report *report, OpOutcome outcome) {
  int64_t count = 0;
  for (ptrdiff_t i = 0; i < arrlen(report->entries); ++i)
    count += report->entries[i].outcome == outcome;
  return count;
}

double totalSeconds(const Report *report) {
  double seconds = 0;
  for (ptrdiff_t i = 0; i < arrlen(report->times); ++i)
    seconds += report->times[i].seconds;
  return seconds;
}

char *locationToText(MlirLocation location) {
  char *text = attributeToText(mlirLocationGetAttribute(location));
  size_t start = strlen("loc("), length = strlen(text) - start - 1;
  memmove(text, text + start, length);
  text[length] = '\0';
  return text;
}

SizeText sizeText(int64_t bytes) {
  static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  double amount = (double)bytes;
  size_t unit = 0;
  for (int64_t rest = bytes; rest >= 1024; rest /= 1024, ++unit)
    amount /= 1024;
  SizeText size;
  snprintf(size.text, sizeof size.text, "%.*f %s", unit > 0, amount, units[unit]);
  return size;
}

char *reportToText(const Report *report, PrerunReportFormat format) {
  TextBuilder builder;
  textBegin(&builder);
  (format == PRERUN_REPORT_JSON  ? printJson
   : format == PRERUN_REPORT_DOT ? printGraph
                                 : printTable)(report, builder.file);
  return textEnd(&builder);
}
