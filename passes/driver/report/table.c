// The report as a table for a terminal: one row per outcome, reason and op name.

#include "passes/driver/report/formats.h"

#include <inttypes.h>

typedef struct {
  MlirIdentifier op;
  OpOutcome outcome;
  Reason reason;
} RowKey;

typedef struct {
  RowKey key;
  int64_t count, bytes;
  ptrdiff_t first;
} TableRow;

static int compareRows(const void *first, const void *second) {
  const TableRow *a = first, *b = second;
  if (a->key.outcome != b->key.outcome)
    return a->key.outcome < b->key.outcome ? -1 : 1;
  if (a->key.reason != b->key.reason)
    return a->key.reason < b->key.reason ? -1 : 1;
  return (a->first > b->first) - (a->first < b->first);
}

static void printRows(const Report *report, FILE *out) {
  TableRow *rows = NULL;
  int width = (int)strlen("op");
  for (ptrdiff_t i = 0; i < arrlen(report->entries); ++i) {
    const ReportEntry *entry = &report->entries[i];
    RowKey key = {entry->node.op, entry->outcome, entry->reason};
    if (hmgeti(rows, key) < 0)
      hmputs(rows, ((TableRow){.key = key, .first = i}));
    TableRow *row = hmgetp(rows, key);
    ++row->count;
    row->bytes = saturatingAdd(row->bytes, entry->bytes);
    width = (int)maxInt(width, (int64_t)mlirIdentifierStr(entry->node.op).length);
  }
  if (!rows)
    return;
  qsort(rows, hmlenu(rows), sizeof(TableRow), compareRows);
  fprintf(out, "  %-8s  %-*s  %7s  %10s  %s\n", "outcome", width, "op", "count", "results", "why");
  for (const TableRow *row = rows; row < rows + hmlen(rows); ++row) {
    fprintf(out, "  %-8s  %-*.*s  %7" PRId64 "  %10s", outcomeName(row->key.outcome), width,
            REF_ARGS(mlirIdentifierStr(row->key.op)), row->count, sizeText(row->bytes).text);
    PrerunReportEntry first = prerunReportGetEntry((PrerunReport){report}, row->first);
    if (first.why) {
      char *where = locationToText(first.location);
      fprintf(out, "  %s (%s %.100s)", first.why, row->count > 1 ? "first at" : "at", where);
      free(where);
    }
    fputc('\n', out);
  }
  hmfree(rows);
}

/// A line of the table stands for the parameters that were found in one way, or converted in one.
typedef struct {
  const PrerunReportParameter *first;
  bool isConversion;
  int64_t count;
} ParameterRow;

static void countParameter(ParameterRow **rows, const PrerunReportParameter *parameter,
                           bool isConversion) {
  for (ParameterRow *row = *rows; row && row < *rows + arrlen(*rows); ++row)
    if (row->isConversion == isConversion &&
        (isConversion ? row->first->storedType == parameter->storedType &&
                            row->first->type == parameter->type
                      : strcmp(row->first->match, parameter->match) == 0)) {
      ++row->count;
      return;
    }
  arrput(*rows, ((ParameterRow){parameter, isConversion, 1}));
}

static void printParameterRow(const ParameterRow *row, FILE *out) {
  const PrerunReportParameter *first = row->first;
  bool isMissing = first->type == PRERUN_UNDEFINED;
  const char *verb = row->isConversion ? "converted" : isMissing ? "left" : "renamed";
  fprintf(out, "  %s %" PRId64 " parameter%s ", verb, row->count, row->count == 1 ? "" : "s");
  if (row->isConversion)
    fprintf(out, "from %.*s to %.*s", REF_ARGS(prerunDataTypeGetName(first->storedType)),
            REF_ARGS(prerunDataTypeGetName(first->type)));
  else if (isMissing)
    fputs("for run time", out);
  else
    fprintf(out, "(%s)", first->match);
  fprintf(out, "%s '%.*s'", row->count > 1 ? ", first" : ":", REF_ARGS(first->name));
  if (!row->isConversion && !isMissing)
    fprintf(out, ", stored as '%.*s'", REF_ARGS(first->storedName));
  fputc('\n', out);
}

static void printParameters(const Report *report, FILE *out) {
  ParameterRow *rows = NULL;
  for (ptrdiff_t i = 0; i < arrlen(report->parameters); ++i) {
    const PrerunReportParameter *parameter = &report->parameters[i];
    if (strcmp(parameter->match, "name") != 0)
      countParameter(&rows, parameter, false);
    if (parameter->storedType != parameter->type)
      countParameter(&rows, parameter, true);
  }
  for (ptrdiff_t i = 0; i < arrlen(rows); ++i)
    printParameterRow(&rows[i], out);
  arrfree(rows);
}

/// The size is rounded up, to a whole number of a unit that the option takes.
static void printNeededGrowth(int64_t bytes, FILE *out) {
  static const char *const units[] = {"", "KiB", "MiB", "GiB", "TiB"};
  size_t unit = 0;
  for (; bytes >= 10 << 10 && unit + 1 < COUNT_OF(units); ++unit)
    bytes = (bytes - 1) / 1024 + 1;
  fprintf(out, "  max-growth=%" PRId64 "%s would take the work that stayed for growth\n", bytes,
          units[unit]);
}

void printTable(const Report *report, FILE *out) {
  fputs("prerun:", out);
  for (OpOutcome outcome = 0; outcome < NUM_OUTCOMES; ++outcome) {
    int64_t count = countOutcome(report, outcome);
    if (count || outcome == OUTCOME_FOLDED || outcome == OUTCOME_STAYED)
      fprintf(out, " %" PRId64 " %s,", count, outcomeName(outcome));
  }
  fprintf(out, " in %.1f ms\n", 1e3 * report->totals.seconds);
  printParameters(report, out);
  printRows(report, out);
  fprintf(out, "  stored %s in %" PRId64 " constant%s, freed %s",
          sizeText(report->totals.storedBytes).text, report->totals.numConstants,
          report->totals.numConstants == 1 ? "" : "s", sizeText(report->totals.freedBytes).text);
  if (report->totals.numGlobals)
    fprintf(out, ", hoisted %s in %" PRId64 " global%s", sizeText(report->totals.hoistedBytes).text,
            report->totals.numGlobals, report->totals.numGlobals == 1 ? "" : "s");
  if (report->totals.numExported)
    fprintf(out, ", exported %s in %" PRId64 " tensor%s",
            sizeText(report->totals.exportedBytes).text, report->totals.numExported,
            report->totals.numExported == 1 ? "" : "s");
  fputc('\n', out);
  if (report->totals.neededGrowth)
    printNeededGrowth(report->totals.neededGrowth, out);
}
