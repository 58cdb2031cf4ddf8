// The report as an embedder reads it.

#include "passes/driver/report/formats.h"

PrerunReportTotals prerunReportGetTotals(PrerunReport handle) {
  const Report *report = handle.ptr;
  return (PrerunReportTotals){.numConstants = report->numConstants,
                              .storedBytes = report->storedBytes,
                              .freedBytes = report->freedBytes,
                              .numExported = report->numExported,
                              .exportedBytes = report->exportedBytes,
                              .numGlobals = report->numGlobals,
                              .hoistedBytes = report->hoistedBytes,
                              .seconds = totalSeconds(report)};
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
                             .reason = entry->reason ? reasonKey(entry->reason) : NULL,
                             .why = entry->reason ? reasonWords(entry->reason) : NULL,
                             .bytes = entry->bytes,
                             .name = entry->name,
                             .inputs = entry->inputs,
                             .numInputs = arrlen(entry->inputs)};
}

void prerunReportPrint(PrerunReport report, PrerunReportFormat format, MlirStringCallback callback,
                       void *userData) {
  char *text = reportToText(report.ptr, format);
  callback(ref(text), userData);
  free(text);
}
