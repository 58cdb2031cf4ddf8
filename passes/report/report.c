#include "capi/core/data_type.h"
#include "capi/core/ir.h"
#include "capi/parameters/files.h"
#include "passes/report/formats.h"

#include <errno.h>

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

const char *outcomeName(OpOutcome outcome) {
  static const char *const names[NUM_OUTCOMES] = {
      [OUTCOME_FOLDED] = "folded", [OUTCOME_HOISTED] = "hoisted",   [OUTCOME_STAYED] = "stayed",
      [OUTCOME_SPLIT] = "split",   [OUTCOME_ABSORBED] = "absorbed", [OUTCOME_MERGED] = "merged",
      [OUTCOME_KEPT] = "kept"};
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

int64_t bytesOfType(MlirType type) {
  return typeHasStaticShape(type) ? saturatingMultiply(typeElementCount(type), elementOf(type).size)
                                  : 0;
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

bool isReportDestination(const char *destination) {
  return strcmp(destination, "-") == 0 || pathEndsWith(destination, ".json") ||
         pathEndsWith(destination, ".dot");
}

bool reportWrite(const Report *report, const char *destination, MlirLocation location) {
  if (strcmp(destination, "-") == 0) {
    flockfile(stderr);
    printTable(report, stderr);
    funlockfile(stderr);
    return true;
  }
  FILE *out = fopen(destination, "we");
  if (out)
    (pathEndsWith(destination, ".json") ? printJson : printGraph)(report, out);
  bool isWritten = out && !ferror(out);
  if (out && fclose(out) != 0)
    isWritten = false;
  return isWritten ||
         errorAt(location, "cannot write the report '%s': %s", destination, strerror(errno));
}
