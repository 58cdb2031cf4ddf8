#include "passes/driver/report/formats.h"

#include "capi/core/ir.h"

#include <jansson.h>

const char *outcomeName(OpOutcome outcome) {
  static const char *const names[NUM_OUTCOMES] = {
      [OUTCOME_FOLDED] = "folded", [OUTCOME_HOISTED] = "hoisted",   [OUTCOME_STAYED] = "stayed",
      [OUTCOME_SPLIT] = "split",   [OUTCOME_ABSORBED] = "absorbed", [OUTCOME_FUSED] = "fused",
      [OUTCOME_MOVED] = "moved"};
  return names[outcome];
}

PrerunReportInexact describeInexact(Inexact kind) {
  static const PrerunReportInexact kinds[NUM_INEXACT] = {
      [INEXACT_ABSORBED] = {"absorbed", "absorbed into a filter or a bias; exact=true prevents it",
                            0},
      [INEXACT_MERGED] = {"merged", "of adapters merged into weights; exact=true prevents it", 0},
      [INEXACT_NARROWED] = {"narrowed", "rounded to the model's type on loading", 0},
      [INEXACT_TRANSCENDENTAL] = {"transcendental",
                                  "folded with functions such as exp, each within 1 ULP", 0},
      [INEXACT_SUM_ORDER] = {"sum-order",
                             "folded with sums that a back end may add up in another order", 0}};
  return kinds[kind];
}

int64_t countOutcome(const Report *report, OpOutcome outcome) {
  int64_t count = 0;
  for (ptrdiff_t i = 0; i < arrlen(report->entries); ++i)
    count += report->entries[i].outcome == outcome;
  return count;
}

char *locationToText(MlirLocation location) {
  char *text = attributeToText(mlirLocationGetAttribute(location));
  size_t start = strlen("loc("), length = strlen(text) - start - 1;
  memmove(text, text + start, length);
  text[length] = '\0';
  return text;
}

char *escapeText(MlirContext context, MlirStringRef text) {
  char *quoted = attributeToText(mlirStringAttrGet(context, text));
  char *escaped = formatText("%.*s", (int)strlen(quoted) - 2, quoted + 1);
  free(quoted);
  return escaped;
}

static bool continuesCharacter(char byte) { return (byte & 0xC0) == 0x80; }

char *displayText(MlirContext context, MlirStringRef text, size_t most) {
  json_t *unicode = json_stringn(text.data, text.length);
  bool isPlain = unicode != NULL;
  json_decref(unicode);
  for (size_t i = 0; i < text.length; ++i)
    isPlain &= (unsigned char)text.data[i] >= ' ' && text.data[i] != 0x7F;
  // XML, and so Graphviz, refuses U+FFFE and U+FFFF.
  isPlain = isPlain && !memmem(text.data, text.length, "\xEF\xBF\xBE", 3) &&
            !memmem(text.data, text.length, "\xEF\xBF\xBF", 3);
  char *whole = isPlain ? refToText(text) : escapeText(context, text);
  size_t length = strlen(whole);
  if (length <= most)
    return whole;
  // The end of a name or a location says more than its start.
  size_t head = most / 4, tail = length - (most - head - strlen("..."));
  while (head && continuesCharacter(whole[head]))
    --head;
  while (continuesCharacter(whole[tail]))
    ++tail;
  char *shortened = formatText("%.*s...%s", (int)head, whole, whole + tail);
  free(whole);
  return shortened;
}

char **collectNotes(const Report *report) {
  enum { LARGE_INPUT_BYTES = 16 << 20 };
  char **notes = NULL;
  bool isDynamic = false, hasUnknownOps = false, hasUnknownControlFlow = false;
  int64_t inputBytes = 0;
  for (ptrdiff_t i = 0; i < arrlen(report->calls); ++i) {
    PrerunReportCost before = report->calls[i].before, after = report->calls[i].after;
    isDynamic |= before.hasDynamicShapes || after.hasDynamicShapes;
    hasUnknownOps |= before.hasUnknownOps || after.hasUnknownOps;
    hasUnknownControlFlow |= before.hasUnknownControlFlow || after.hasUnknownControlFlow;
    inputBytes = maxInt(inputBytes, report->calls[i].inputBytes);
  }
  if (isDynamic)
    arrput(notes,
           duplicateText(
               "lower bounds: a dynamic extent counts as 1; input-shapes= fixes the shapes"));
  if (hasUnknownOps)
    arrput(notes, duplicateText("lower bounds: an unknown op or function only writes its results"));
  if (hasUnknownControlFlow)
    arrput(notes, duplicateText("lower bounds: a loop of unknown length runs once, and a branch "
                                "takes its cheapest arm"));
  if (report->isMostlySplats)
    arrput(notes,
           duplicateText("most weights are splats, which repeat one number; the model's size "
                         "leaves them out"));
  if (inputBytes >= LARGE_INPUT_BYTES && inputBytes > report->totals.modelBytesBefore)
    arrput(notes, formatText("%s of arguments count as inputs; if some are weights, give "
                             "param-names= or const-args=",
                             sizeText(inputBytes).text));
  return notes;
}

char *reportToText(const Report *report, PrerunReportFormat format) {
  TextBuilder builder;
  textBegin(&builder);
  (format == PRERUN_REPORT_JSON  ? printJson
   : format == PRERUN_REPORT_DOT ? printGraph
                                 : printTable)(report, builder.file);
  return textEnd(&builder);
}
