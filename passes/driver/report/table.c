// The report as a table for a terminal: one row per outcome, reason and op name.

#include "passes/driver/report/formats.h"
#include "passes/driver/report/summary.h"

#include <inttypes.h>

/// The rows past these, for one outcome or for one reason to stay, are added up in one.
enum { MOST_ROWS = 6, MOST_STAYED_ROWS = 10, LONGEST_NAME = 60 };

typedef struct {
  MlirIdentifier op;
  /// The context holds each text once.
  const char *option, *hint;
  OpOutcome outcome;
  Reason reason;
} RowKey;

typedef struct {
  RowKey key;
  int64_t count, bytes;
  /// The first entry, and the one with the largest results.
  ptrdiff_t first, largest;
} TableRow;

static int compareTexts(const char *a, const char *b) { return strcmp(a ? a : "", b ? b : ""); }

/// Rows that are equal in this share a hint.
static int compareGroups(const TableRow *a, const TableRow *b) {
  if (a->key.outcome != b->key.outcome)
    return a->key.outcome < b->key.outcome ? -1 : 1;
  if (a->key.reason != b->key.reason)
    return a->key.reason < b->key.reason ? -1 : 1;
  int order = compareTexts(a->key.option, b->key.option);
  return order ? order : compareTexts(a->key.hint, b->key.hint);
}

static int compareRows(const void *first, const void *second) {
  const TableRow *a = first, *b = second;
  int order = compareGroups(a, b);
  if (order || a->bytes != b->bytes)
    return order ? order : a->bytes > b->bytes ? -1 : 1;
  return (a->first > b->first) - (a->first < b->first);
}

/// An stb_ds map in the order of the table, which is no longer fit for lookups.
static TableRow *collectRows(const Report *report) {
  TableRow *rows = NULL;
  for (ptrdiff_t i = 0; i < arrlen(report->entries); ++i) {
    const ReportEntry *entry = &report->entries[i];
    RowKey key = {entry->node.op, entry->option, entry->hint, entry->outcome, entry->reason};
    if (hmgeti(rows, key) < 0)
      hmputs(rows, ((TableRow){.key = key, .first = i, .largest = i}));
    TableRow *row = hmgetp(rows, key);
    ++row->count;
    row->bytes = saturatingAdd(row->bytes, entry->bytes);
    if (entry->bytes > report->entries[row->largest].bytes)
      row->largest = i;
  }
  if (rows)
    qsort(rows, hmlenu(rows), sizeof(TableRow), compareRows);
  return rows;
}

static void printText(const Report *report, const char *before, MlirStringRef text, FILE *out) {
  char *shown = displayText(report->context, text, LONGEST_NAME);
  fprintf(out, "%s%s", before, shown);
  free(shown);
}

/// No size is shown for ops that have no result, or none whose size is known.
static void printCells(const TableRow *row, const char *op, int width, FILE *out) {
  fprintf(out, "  %-8s  %-*s  %7" PRId64 "  %10s", outcomeName(row->key.outcome), width, op,
          row->count, row->bytes ? sizeText(row->bytes).text : "-");
}

static void printRow(const Report *report, const TableRow *row, int width, FILE *out) {
  PrerunReportEntry entry = prerunReportGetEntry((PrerunReport){report}, row->largest);
  char *op = displayText(report->context, entry.opName, LONGEST_NAME);
  printCells(row, op, width, out);
  free(op);
  if (entry.why) {
    fprintf(out, "  %s (%s", entry.why, row->count > 1 ? "e.g. " : "");
    const ReportEntry *own = &report->entries[row->largest];
    if (own->hasNamedWeight) {
      printText(report, "on ", entry.weights[0], out);
    } else {
      char *where = locationToText(entry.location);
      printText(report, "at ", ref(where), out);
      free(where);
    }
    fputc(')', out);
  }
  fputc('\n', out);
}

/// Prints the rows that share a hint with the first, and returns the row after them.
static const TableRow *printGroup(const Report *report, const TableRow *first, const TableRow *end,
                                  int width, FILE *out) {
  const TableRow *last = first;
  while (last < end && !compareGroups(first, last))
    ++last;
  ptrdiff_t most = first->key.outcome == OUTCOME_STAYED ? MOST_STAYED_ROWS : MOST_ROWS;
  TableRow rest = {.key = first->key};
  for (const TableRow *row = first; row < last; ++row)
    if (last - first <= most || row - first < most - 1) {
      printRow(report, row, width, out);
    } else {
      rest.count += row->count;
      rest.bytes = saturatingAdd(rest.bytes, row->bytes);
    }
  if (rest.count) {
    printCells(&rest, "others", width, out);
    fputc('\n', out);
  }
  if (first->key.hint) {
    printText(report, "            -> ", ref(first->key.option ? first->key.option : ""), out);
    fprintf(out, "%s%s\n", first->key.option ? " " : "", first->key.hint);
  }
  return last;
}

static void printRows(const Report *report, FILE *out) {
  TableRow *rows = collectRows(report);
  if (!rows)
    return;
  int64_t longest = (int64_t)strlen("others");
  for (ptrdiff_t i = 0; i < hmlen(rows); ++i)
    longest = maxInt(longest, (int64_t)mlirIdentifierStr(rows[i].key.op).length);
  int width = (int)minInt(longest, LONGEST_NAME);
  fprintf(out, "  %-8s  %-*s  %7s  %10s  %s\n", "outcome", width, "op", "count", "results", "why");
  for (const TableRow *row = rows, *end = rows + hmlen(rows); row < end;)
    row = printGroup(report, row, end, width, out);
  hmfree(rows);
  if (countOutcome(report, OUTCOME_ABSORBED) || countOutcome(report, OUTCOME_SPLIT) ||
      countOutcome(report, OUTCOME_MOVED))
    fputs("  the rows include the new ops that the rewrites made\n", out);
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

/// It is shown whole, since the user may need it for `rename=`.
static void printName(const Report *report, const char *before, MlirStringRef name, FILE *out) {
  char *shown = displayText(report->context, name, SIZE_MAX);
  fprintf(out, "%s '%s'", before, shown);
  free(shown);
}

static void printParameterRow(const Report *report, const ParameterRow *row, FILE *out) {
  const PrerunReportParameter *first = row->first;
  bool isMissing = first->type == PRERUN_UNDEFINED;
  const char *verb = row->isConversion ? "converted" : isMissing ? "left" : "renamed";
  fprintf(out, "  %s %" PRId64 " parameter%s ", verb, row->count, plural(row->count));
  if (row->isConversion)
    fprintf(out, "from %.*s to %.*s", REF_ARGS(prerunDataTypeGetName(first->storedType)),
            REF_ARGS(prerunDataTypeGetName(first->type)));
  else if (isMissing)
    fputs("for run time", out);
  else
    fprintf(out, "(%s)", first->match);
  printName(report, row->count > 1 ? ", first" : ":", first->name, out);
  if (!row->isConversion && !isMissing)
    printName(report, ", stored as", first->storedName, out);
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
    printParameterRow(report, &rows[i], out);
  arrfree(rows);
}

static void printStorage(const PrerunReportTotals *totals, FILE *out) {
  int64_t numDense = totals->numConstants - totals->numSplats;
  if (numDense)
    fprintf(out, "  stored %s in %" PRId64 " constant%s, freed %s\n",
            sizeText(totals->storedBytes).text, numDense, plural(numDense),
            sizeText(totals->freedBytes).text);
  else if (totals->freedBytes)
    fprintf(out, "  freed %s\n", sizeText(totals->freedBytes).text);
  if (totals->numSplats)
    fprintf(out,
            "  stored %" PRId64 " splat%s: a constant that repeats one number takes no space\n",
            totals->numSplats, plural(totals->numSplats));
  if (totals->numGlobals)
    fprintf(out, "  hoisted %s in %" PRId64 " global%s\n", sizeText(totals->hoistedBytes).text,
            totals->numGlobals, plural(totals->numGlobals));
  if (totals->numExported)
    fprintf(out, "  exported %s in %" PRId64 " tensor%s\n", sizeText(totals->exportedBytes).text,
            totals->numExported, plural(totals->numExported));
}

void printTable(const Report *report, FILE *out) {
  fputs("prerun:", out);
  for (OpOutcome outcome = 0; outcome < NUM_OUTCOMES; ++outcome) {
    int64_t count = countOutcome(report, outcome);
    if (count || outcome == OUTCOME_FOLDED || outcome == OUTCOME_STAYED)
      fprintf(out, " %" PRId64 " %s,", count, outcomeName(outcome));
  }
  fprintf(out, " in %.1f ms\n", 1e3 * report->totals.seconds);
  printSummary(report, out);
  printParameters(report, out);
  printRows(report, out);
  printStorage(&report->totals, out);
}
