// The report as JSON: totals, then one object per op, and per parameter that was renamed or
// converted.

#include "capi/core/ir.h"
#include "passes/driver/report/formats.h"

#include <jansson.h>

/// Names in the IR may be any bytes, but JSON holds only Unicode; others are shown as MLIR escapes
/// them.
static json_t *jsonOfName(MlirContext context, MlirStringRef name) {
  json_t *string = json_stringn(name.data, name.length);
  if (string)
    return string;
  char *escaped = attributeToText(mlirStringAttrGet(context, name));
  string = json_stringn(escaped + 1, strlen(escaped) - 2);
  free(escaped);
  return string;
}

static json_t *jsonOfEntry(PrerunReportEntry entry) {
  MlirContext context = mlirLocationGetContext(entry.location);
  json_t *inputs = json_array();
  for (intptr_t i = 0; i < entry.numInputs; ++i)
    json_array_append_new(inputs, json_integer(entry.inputs[i]));
  char *location = locationToText(entry.location);
  json_t *object = json_pack(
      "{s:o, s:o, s:s, s:s*, s:s*, s:I, s:o*, s:o}", "op", jsonOfName(context, entry.opName),
      "location", jsonOfName(context, ref(location)), "outcome", entry.outcome, "reason",
      entry.reason, "why", entry.why, "bytes", (json_int_t)entry.bytes, "name",
      entry.name.length ? jsonOfName(context, entry.name) : NULL, "inputs", inputs);
  free(location);
  return object;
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

void printJson(const Report *report, FILE *out) {
  json_t *counts = json_object(), *stages = json_object(), *ops = json_array();
  for (OpOutcome outcome = 0; outcome < NUM_OUTCOMES; ++outcome)
    json_object_set_new(counts, outcomeName(outcome), json_integer(countOutcome(report, outcome)));
  for (ptrdiff_t i = 0; i < arrlen(report->times); ++i)
    json_object_set_new(stages, report->times[i].stage, json_real(report->times[i].seconds));
  for (ptrdiff_t i = 0; i < arrlen(report->entries); ++i)
    json_array_append_new(ops, jsonOfEntry(prerunReportGetEntry((PrerunReport){report}, i)));
  const PrerunReportTotals *totals = &report->totals;
  json_t *root = json_pack(
      "{s:o, s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:f, s:o, s:o}", "counts", counts, "constants",
      (json_int_t)totals->numConstants, "stored_bytes", (json_int_t)totals->storedBytes,
      "freed_bytes", (json_int_t)totals->freedBytes, "hoisted_globals",
      (json_int_t)totals->numGlobals, "hoisted_bytes", (json_int_t)totals->hoistedBytes,
      "exported_tensors", (json_int_t)totals->numExported, "exported_bytes",
      (json_int_t)totals->exportedBytes, "seconds", totals->seconds, "stage_seconds", stages, "ops",
      ops);
  json_object_set_new(root, "needed_growth_bytes", json_integer(totals->neededGrowth));
  json_t *parameters = json_array();
  for (ptrdiff_t i = 0; i < arrlen(report->parameters); ++i)
    json_array_append_new(parameters, jsonOfParameter(report->context, &report->parameters[i]));
  json_object_set_new(root, "parameters", parameters);
  json_dumpf(root, out, JSON_INDENT(1) | JSON_REAL_PRECISION(6));
  fputc('\n', out);
  json_decref(root);
}
