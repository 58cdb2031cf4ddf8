#include "passes/plan/report.h"

#include "capi/core/data_type.h"
#include "passes/ops/summary.h"

static void nodeDestroy(ReportNode *node) {
  arrfree(node->inputs);
  arrfree(node->sources);
}

void reportDestroy(Report *report) {
  if (!report)
    return;
  for (ptrdiff_t i = 0; i < arrlen(report->entries); ++i)
    nodeDestroy(&report->entries[i].node);
  for (ptrdiff_t i = 0; i < arrlen(report->users); ++i) {
    nodeDestroy(&report->users[i].node);
    arrfree(report->users[i].absorbed);
  }
  arrfree(report->entries);
  arrfree(report->users);
  hmfree(report->weights);
  arrfree(report->constants);
  hmfree(report->places);
  hmfree(report->literals);
  arrfree(report->times);
  arrfree(report->parameters);
  arrfree(report->calls);
  arrfree(report->inexact);
  arrfree(report->checks);
  arrfree(report->assumptions);
  hmfree(report->stayed);
  hmfree(report->userOps);
  free(report);
}

static ReportNode nodeOf(MlirOperation op) {
  return (ReportNode){.op = mlirOperationGetName(op),
                      .location = mlirOperationGetLocation(op),
                      .summary = summariseBody(op)};
}

/// Another op may have come to live at the address of one that was erased.
static bool isNodeOf(const ReportNode *node, MlirOperation op) {
  return mlirIdentifierEqual(node->op, mlirOperationGetName(op)) &&
         mlirLocationEqual(node->location, mlirOperationGetLocation(op));
}

int reportAddOp(Report *report, MlirOperation op, OpOutcome outcome, Reason reason, int64_t bytes) {
  if (!report)
    return -1;
  arrput(report->entries,
         ((ReportEntry){.node = nodeOf(op), .outcome = outcome, .reason = reason, .bytes = bytes}));
  int entry = (int)arrlen(report->entries) - 1;
  if (outcome == OUTCOME_STAYED)
    hmput(report->stayed, op, entry);
  return entry;
}

int reportFindStayed(Report *report, MlirOperation op) {
  ptrdiff_t found = hmgeti(report->stayed, op);
  if (found < 0)
    return -1;
  const ReportEntry *entry = &report->entries[report->stayed[found].value];
  return entry->outcome == OUTCOME_STAYED && isNodeOf(&entry->node, op)
             ? report->stayed[found].value
             : -1;
}

int reportAddUser(Report *report, MlirOperation op) {
  ptrdiff_t found = hmgeti(report->userOps, op);
  if (found >= 0 && isNodeOf(&report->users[report->userOps[found].value].node, op))
    return report->userOps[found].value;
  int user = (int)arrlen(report->users);
  arrput(report->users, ((ReportUser){.node = nodeOf(op), .fold = report->numFolds}));
  hmput(report->userOps, op, user);
  return user;
}

MlirStringRef reportHoldText(const Report *report, char *text) {
  MlirIdentifier held = mlirIdentifierGet(report->context, ref(text));
  free(text);
  return mlirIdentifierStr(held);
}

void addPosition(int **list, int position) {
  enum { MOST_COMPARED = 16 };
  for (ptrdiff_t i = maxInt(arrlen(*list) - MOST_COMPARED, 0); i < arrlen(*list); ++i)
    if ((*list)[i] == position)
      return;
  arrput(*list, position);
}

void reportAddConstant(Report *report, int entry, MlirStringRef name, int64_t bytes) {
  if (!report)
    return;
  arrput(report->constants, ((ReportConstant){.entry = entry, .bytes = bytes}));
  ++report->totals.numConstants;
  report->totals.numSplats += !bytes;
  report->totals.storedBytes += bytes;
  if (entry >= 0 && name.length)
    report->entries[entry].name = name;
}

void reportAddPlace(Report *report, MlirOperation op, int constant) {
  if (!report)
    return;
  hmputs(report->places, ((ReportPlace){op, mlirOperationGetLocation(op), constant}));
  ++report->constants[constant].numPlaces;
}

ReportConstant *reportFindConstant(Report *report, MlirOperation op) {
  const ReportPlace *place = hmgetp_null(report->places, op);
  return place && mlirLocationEqual(place->location, mlirOperationGetLocation(op))
             ? &report->constants[place->constant]
             : NULL;
}

void reportRemovePlace(Report *report, MlirOperation op) {
  ReportConstant *constant = reportFindConstant(report, op);
  if (!constant)
    return;
  (void)hmdel(report->places, op);
  if (--constant->numPlaces)
    return;
  --report->totals.numConstants;
  report->totals.numSplats -= !constant->bytes;
  report->totals.storedBytes -= constant->bytes;
  report->totals.freedBytes = maxInt(report->totals.freedBytes - constant->bytes, 0);
}

void reportNameLiteral(Report *report, MlirAttribute literal, MlirLocation location,
                       MlirStringRef name) {
  if (report)
    hmput(report->literals, ((struct ReportLiteralKey){literal, location}),
          mlirIdentifierGet(mlirLocationGetContext(location), name));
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

void reportAssume(Report *report, const char *text) {
  if (!report)
    return;
  for (ptrdiff_t i = 0; i < arrlen(report->assumptions); ++i)
    if (strcmp(report->assumptions[i], text) == 0)
      return;
  arrput(report->assumptions, text);
}

/// Neither of f16 and bf16 holds all of the other's numbers.
static bool isNarrowed(const PrerunReportParameter *parameter) {
  if (parameter->storedType == parameter->type)
    return false;
  const FloatFormat *from = dataTypeFloatFormat(parameter->storedType);
  const FloatFormat *to = dataTypeFloatFormat(parameter->type);
  if (!from || !to)
    return dataTypeElement(parameter->type).bits < dataTypeElement(parameter->storedType).bits;
  return to->mantissaBits < from->mantissaBits || to->exponentBits < from->exponentBits ||
         (to->exponentBits == from->exponentBits && to->specials != from->specials);
}

int64_t reportCountInexact(const Report *report, Inexact kind) {
  int64_t count = 0;
  for (ptrdiff_t i = 0; i < arrlen(report->entries); ++i)
    count += report->entries[i].inexact == kind;
  for (ptrdiff_t i = 0; kind == INEXACT_NARROWED && i < arrlen(report->parameters); ++i)
    count += isNarrowed(&report->parameters[i]);
  return count;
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
