#include "passes/plan/report.h"

#include "capi/core/data_type.h"
#include "capi/core/ir.h"

Report *reportCreate(void) { return allocate(1, sizeof(Report)); }

void reportDestroy(Report *report) {
  if (!report)
    return;
  for (ptrdiff_t i = 0; i < arrlen(report->entries); ++i)
    arrfree(report->entries[i].inputs);
  arrfree(report->entries);
  arrfree(report->times);
  hmfree(report->stayed);
  free(report);
}

int reportAddOp(Report *report, MlirOperation op, OpOutcome outcome, Reason reason, int64_t bytes) {
  if (!report)
    return -1;
  arrput(report->entries, ((ReportEntry){.op = mlirOperationGetName(op),
                                         .location = mlirOperationGetLocation(op),
                                         .outcome = outcome,
                                         .reason = reason,
                                         .bytes = bytes}));
  int entry = (int)arrlen(report->entries) - 1;
  if (outcome == OUTCOME_STAYED)
    hmput(report->stayed, op, entry);
  return entry;
}

int reportFindStayed(Report *report, MlirOperation op) {
  ptrdiff_t found = hmgeti(report->stayed, op);
  if (found < 0)
    return -1;
  // Another op may have come to live at the address of one that was erased.
  const ReportEntry *entry = &report->entries[report->stayed[found].value];
  return mlirIdentifierEqual(entry->op, mlirOperationGetName(op)) &&
                 mlirLocationEqual(entry->location, mlirOperationGetLocation(op))
             ? report->stayed[found].value
             : -1;
}

void reportAddInput(Report *report, int entry, int input) {
  if (report && entry >= 0 && input >= 0)
    arrput(report->entries[entry].inputs, input);
}

void reportAddConstant(Report *report, int entry, MlirStringRef name, int64_t bytes) {
  if (!report)
    return;
  ++report->numConstants;
  report->storedBytes += bytes;
  if (entry >= 0 && name.length)
    report->entries[entry].name = name;
}

void reportAddGlobal(Report *report, int entry, MlirStringRef name, int64_t bytes) {
  if (!report)
    return;
  ++report->numGlobals;
  report->hoistedBytes = saturatingAdd(report->hoistedBytes, bytes);
  if (entry >= 0)
    report->entries[entry].name = name;
}

void reportAddFreed(Report *report, int64_t bytes) {
  if (report)
    report->freedBytes += bytes;
}

void reportAddExport(Report *report, int64_t numTensors, int64_t bytes) {
  if (!report)
    return;
  report->numExported += numTensors;
  report->exportedBytes += bytes;
}

void reportAddTime(Report *report, const char *stage, double seconds) {
  if (report)
    arrput(report->times, ((ReportTime){stage, seconds}));
}
