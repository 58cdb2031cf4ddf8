// The report as JSON: totals, an object per parameter that was renamed or converted, and a line per
// op.

#include "passes/driver/report/formats.h"

#include <inttypes.h>
#include <jansson.h>

/// Names in the IR may be any bytes, but JSON holds only Unicode; others are shown as MLIR escapes
/// them.
static json_t *jsonOfName(MlirContext context, MlirStringRef name) {
  json_t *string = json_stringn(name.data, name.length);
  if (string)
    return string;
  char *escaped = escapeText(context, name);
  string = json_string(escaped);
  free(escaped);
  return string;
}

/// Prints `before`, and then the text as a JSON string. If the text is null, it prints neither.
static void printString(MlirContext context, const char *before, MlirStringRef text, FILE *out) {
  if (!text.data)
    return;
  fputs_unlocked(before, out);
  bool isPrintable = true;
  for (size_t i = 0; i < text.length; ++i)
    isPrintable &= text.data[i] >= ' ' && text.data[i] <= '~';
  if (!isPrintable) {
    json_t *string = jsonOfName(context, text);
    json_dumpf(string, out, JSON_ENCODE_ANY);
    json_decref(string);
    return;
  }
  putc_unlocked('"', out);
  for (size_t i = 0; i < text.length; ++i) {
    if (text.data[i] == '"' || text.data[i] == '\\')
      putc_unlocked('\\', out);
    putc_unlocked(text.data[i], out);
  }
  putc_unlocked('"', out);
}

static MlirStringRef refOrNull(const char *text) { return text ? ref(text) : (MlirStringRef){0}; }

/// Without a JSON tree, which would take as long as folding the op did.
static void printEntry(PrerunReportEntry entry, FILE *out) {
  MlirContext context = mlirLocationGetContext(entry.location);
  char *location = locationToText(entry.location);
  printString(context, "{\"op\": ", entry.opName, out);
  printString(context, ", \"location\": ", ref(location), out);
  free(location);
  printString(context, ", \"outcome\": ", ref(entry.outcome), out);
  printString(context, ", \"reason\": ", refOrNull(entry.reason), out);
  printString(context, ", \"why\": ", refOrNull(entry.why), out);
  fprintf(out, ", \"bytes\": %" PRId64, entry.bytes);
  if (entry.name.length)
    printString(context, ", \"name\": ", entry.name, out);
  fputs_unlocked(", \"inputs\": [", out);
  for (intptr_t i = 0; i < entry.numInputs; ++i)
    fprintf(out, i ? ", %jd" : "%jd", (intmax_t)entry.inputs[i]);
  if (entry.hint)
    fputs_unlocked("], \"weights\": [", out);
  for (intptr_t i = 0; entry.hint && i < entry.numWeights; ++i)
    printString(context, i ? ", " : "", entry.weights[i], out);
  putc_unlocked(']', out);
  printString(context, ", \"option\": ", refOrNull(entry.option), out);
  printString(context, ", \"hint\": ", refOrNull(entry.hint), out);
  printString(context, ", \"inexact\": ", refOrNull(entry.inexact), out);
  putc_unlocked('}', out);
}

static json_t *jsonOfType(MlirContext context, PrerunDataType type) {
  return type == PRERUN_UNDEFINED ? NULL : jsonOfName(context, prerunDataTypeGetName(type));
}

static json_t *jsonOfParameter(MlirContext context, const PrerunReportParameter *parameter) {
  bool isFound = parameter->type != PRERUN_UNDEFINED;
  return json_pack(
      "{s:o, s:s, s:o*, s:o*, s:o*, s:o*}", "name", jsonOfName(context, parameter->name), "match",
      parameter->match, "stored_name", isFound ? jsonOfName(context, parameter->storedName) : NULL,
      "file", parameter->file.length ? jsonOfName(context, parameter->file) : NULL, "stored_type",
      jsonOfType(context, parameter->storedType), "type", jsonOfType(context, parameter->type));
}

static json_t *jsonOfCost(PrerunReportCost cost) {
  return json_pack("{s:I, s:I, s:I, s:I, s:b, s:b, s:b}", "ops", (json_int_t)cost.ops, "arithmetic",
                   (json_int_t)cost.arithmetic, "bytes_read", (json_int_t)cost.bytesRead,
                   "bytes_written", (json_int_t)cost.bytesWritten, "dynamic_shapes",
                   cost.hasDynamicShapes, "unknown_ops", cost.hasUnknownOps, "unknown_control_flow",
                   cost.hasUnknownControlFlow);
}

/// What the run gained, and whether the answers can have changed.
static json_t *jsonOfSummary(const Report *report) {
  json_t *calls = json_array(), *inexact = json_array(), *checks = json_array();
  json_t *assumptions = json_array(), *notes = json_array();
  for (ptrdiff_t i = 0; i < arrlen(report->calls); ++i) {
    PrerunReportCall call = report->calls[i];
    json_array_append_new(calls, json_pack("{s:o, s:o, s:o, s:I}", "function",
                                           jsonOfName(report->context, call.function), "before",
                                           jsonOfCost(call.before), "after", jsonOfCost(call.after),
                                           "input_bytes", (json_int_t)call.inputBytes));
  }
  for (ptrdiff_t i = 0; i < arrlen(report->inexact); ++i) {
    PrerunReportInexact one = report->inexact[i];
    json_array_append_new(inexact, json_pack("{s:s, s:I, s:s}", "kind", one.kind, "count",
                                             (json_int_t)one.count, "why", one.why));
  }
  for (ptrdiff_t i = 0; i < arrlen(report->checks); ++i) {
    PrerunReportCheck check = report->checks[i];
    json_array_append_new(checks, json_pack("{s:o, s:o*, s:f, s:f, s:f}", "name",
                                            jsonOfName(report->context, check.name), "result",
                                            check.result < 0 ? NULL : json_integer(check.result),
                                            "difference", check.difference, "bound", check.bound,
                                            "magnitude", check.magnitude));
  }
  for (ptrdiff_t i = 0; i < arrlen(report->assumptions); ++i)
    json_array_append_new(assumptions, json_string(report->assumptions[i]));
  char **texts = collectNotes(report);
  for (ptrdiff_t i = 0; i < arrlen(texts); ++i)
    json_array_append_new(notes, json_string(texts[i]));
  freeTextArray(texts);
  const PrerunReportTotals *totals = &report->totals;
  return json_pack("{s:o, s:I, s:I, s:o, s:b, s:o, s:o, s:b, s:o}", "calls", calls,
                   "model_bytes_before", (json_int_t)totals->modelBytesBefore, "model_bytes_after",
                   (json_int_t)totals->modelBytesAfter, "notes", notes, "bit_exact",
                   totals->isBitExact, "inexact", inexact, "checks", checks, "dry_run",
                   totals->isDryRun, "assumptions", assumptions);
}

void printJson(const Report *report, FILE *out) {
  json_t *counts = json_object(), *stages = json_object();
  for (OpOutcome outcome = 0; outcome < NUM_OUTCOMES; ++outcome)
    json_object_set_new(counts, outcomeName(outcome), json_integer(countOutcome(report, outcome)));
  for (ptrdiff_t i = 0; i < arrlen(report->times); ++i)
    json_object_set_new(stages, report->times[i].stage, json_real(report->times[i].seconds));
  const PrerunReportTotals *totals = &report->totals;
  json_t *root = jsonOfSummary(report);
  json_object_update_new(
      root,
      json_pack("{s:o, s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:f, s:o}", "counts", counts,
                "constants", (json_int_t)totals->numConstants, "splats",
                (json_int_t)totals->numSplats, "stored_bytes", (json_int_t)totals->storedBytes,
                "freed_bytes", (json_int_t)totals->freedBytes, "hoisted_globals",
                (json_int_t)totals->numGlobals, "hoisted_bytes", (json_int_t)totals->hoistedBytes,
                "exported_tensors", (json_int_t)totals->numExported, "exported_bytes",
                (json_int_t)totals->exportedBytes, "seconds", totals->seconds, "stage_seconds",
                stages));
  json_object_set_new(root, "needed_growth_bytes", json_integer(totals->neededGrowth));
  json_t *parameters = json_array();
  for (ptrdiff_t i = 0; i < arrlen(report->parameters); ++i)
    json_array_append_new(parameters, jsonOfParameter(report->context, &report->parameters[i]));
  json_object_set_new(root, "parameters", parameters);
  char *text = json_dumps(root, JSON_INDENT(1) | JSON_REAL_PRECISION(6));
  json_decref(root);
  // The ops go before the closing brace.
  fprintf(out, "%.*s,\n \"ops\": [", (int)(strlen(text) - strlen("\n}")), text);
  free(text);
  for (ptrdiff_t i = 0; i < arrlen(report->entries); ++i) {
    fputs_unlocked(i ? ",\n  " : "\n  ", out);
    printEntry(prerunReportGetEntry((PrerunReport){report}, i), out);
  }
  fputs("\n ]\n}\n", out);
}
