// The report as an embedder reads it.

#include "passes/driver/report/formats.h"

#define KEY(name, key, words) key,
#define WORDS(name, key, words) words,
static const char *const reasonKeys[] = {FOR_EACH_REASON(KEY)};
static const char *const reasonWords[] = {FOR_EACH_REASON(WORDS)};

PrerunReportTotals prerunReportGetTotals(PrerunReport report) {
  return ((const Report *)report.ptr)->totals;
}

intptr_t prerunReportGetNumEntries(PrerunReport report) {
  return arrlen(((const Report *)report.ptr)->entries);
}

PrerunReportEntry prerunReportGetEntry(PrerunReport report, intptr_t index) {
  if (index < 0 || index >= prerunReportGetNumEntries(report))
    return (PrerunReportEntry){0};
  const ReportEntry *entry = &((const Report *)report.ptr)->entries[index];
  return (PrerunReportEntry){.opName = mlirIdentifierStr(entry->op),
                             .location = entry->location,
                             .outcome = outcomeName(entry->outcome),
                             .reason = entry->reason ? reasonKeys[entry->reason] : NULL,
                             .why = entry->reason ? reasonWords[entry->reason] : NULL,
                             .bytes = entry->bytes,
                             .name = entry->name,
                             .inputs = entry->inputs,
                             .numInputs = arrlen(entry->inputs)};
}

intptr_t prerunReportGetNumParameters(PrerunReport report) {
  return arrlen(((const Report *)report.ptr)->parameters);
}

PrerunReportParameter prerunReportGetParameter(PrerunReport report, intptr_t index) {
  if (index < 0 || index >= prerunReportGetNumParameters(report))
    return (PrerunReportParameter){0};
  return ((const Report *)report.ptr)->parameters[index];
}

void prerunReportPrint(PrerunReport report, PrerunReportFormat format, MlirStringCallback callback,
                       void *userData) {
  char *text = reportToText(report.ptr, format);
  callback(ref(text), userData);
  free(text);
}
