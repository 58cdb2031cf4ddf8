// The report as an embedder reads it.

#include "passes/driver/report/formats.h"

#include "passes/plan/reasons.h"

#define KEY(name, key, words) key,
static const char *const reasonKeys[] = {FOR_EACH_REASON(KEY)};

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
  return (PrerunReportEntry){.opName = mlirIdentifierStr(entry->node.op),
                             .location = entry->node.location,
                             .outcome = outcomeName(entry->outcome),
                             .reason = entry->reason ? reasonKeys[entry->reason] : NULL,
                             .why = entry->reason ? reasonInWords(entry->reason) : NULL,
                             .bytes = entry->bytes,
                             .name = entry->name,
                             .inputs = entry->node.inputs,
                             .numInputs = arrlen(entry->node.inputs),
                             .weights = entry->weights,
                             .numWeights = entry->numWeights,
                             .option = entry->option,
                             .hint = entry->hint,
                             .inexact = describeInexact(entry->inexact).kind};
}

/// The two functions that give a list of the report as it is.
#define DEFINE_LIST(countFunction, itemFunction, list)                                             \
  intptr_t countFunction(PrerunReport report) {                                                    \
    return arrlen(((const Report *)report.ptr)->list);                                             \
  }                                                                                                \
  typeof(*((Report *)NULL)->list) itemFunction(PrerunReport report, intptr_t index) {              \
    const Report *own = report.ptr;                                                                \
    return index >= 0 && index < arrlen(own->list) ? own->list[index] : (typeof(*own->list)){0};   \
  }

DEFINE_LIST(prerunReportGetNumParameters, prerunReportGetParameter, parameters)
DEFINE_LIST(prerunReportGetNumCalls, prerunReportGetCall, calls)
DEFINE_LIST(prerunReportGetNumInexact, prerunReportGetInexact, inexact)
DEFINE_LIST(prerunReportGetNumChecks, prerunReportGetCheck, checks)
DEFINE_LIST(prerunReportGetNumAssumptions, prerunReportGetAssumption, assumptions)

void prerunReportPrint(PrerunReport report, PrerunReportFormat format, MlirStringCallback callback,
                       void *userData) {
  char *text = reportToText(report.ptr, format);
  callback(ref(text), userData);
  free(text);
}
