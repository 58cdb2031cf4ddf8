#include "passes/plan/report.h"

void reportDestroy(Report *report) {
  if (!report)
    return;
  for (ptrdiff_t i = 0; i < arrlen(report->entries); ++i)
    arrfree(report->entries[i].inputs);
  arrfree(report->entries);
  arrfree(report->times);
  arrfree(report->parameters);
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
  ++report->totals.numConstants;
  report->totals.storedBytes += bytes;
  if (entry >= 0 && name.length)
    report->entries[entry].name = name;
}

void reportAddGlobal(Report *report, int entry, MlirStringRef name, int64_t bytes) {
  if (!report)
    return;
  ++report->totals.numGlobals;
  report->totals.hoistedBytes = saturatingAdd(report->totals.hoistedBytes, bytes);
  if (entry >= 0)
    report->entries[entry].name = name;
}

void reportAddFreed(Report *report, int64_t bytes) {
  if (report)
    report->totals.freedBytes += bytes;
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
