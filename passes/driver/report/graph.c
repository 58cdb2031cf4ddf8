// The report as a Graphviz graph: one node per op, with an edge from each that it uses.

#include "passes/driver/report/formats.h"

/// One line of a quoted label.
static void printLine(MlirStringRef text, FILE *out) {
  for (size_t i = 0; i < text.length; ++i) {
    unsigned char c = (unsigned char)text.data[i];
    if (c == '"' || c == '\\')
      fprintf(out, "\\%c", c);
    else if (c == '&')
      fputs("&amp;", out);
    else
      fputc(c < ' ' ? ' ' : c, out);
  }
  if (text.length)
    fputs("\\n", out);
}

void printGraph(const Report *report, FILE *out) {
  static const char *const colours[NUM_OUTCOMES] = {
      [OUTCOME_FOLDED] = "palegreen", [OUTCOME_HOISTED] = "lightblue",
      [OUTCOME_STAYED] = "mistyrose", [OUTCOME_SPLIT] = "khaki",
      [OUTCOME_ABSORBED] = "khaki",   [OUTCOME_FUSED] = "khaki",
      [OUTCOME_MOVED] = "khaki"};
  fputs("digraph prerun {\n  node [shape=box, style=filled];\n", out);
  for (ptrdiff_t i = 0; i < arrlen(report->entries); ++i) {
    PrerunReportEntry entry = prerunReportGetEntry((PrerunReport){report}, i);
    char *location = locationToText(entry.location);
    fprintf(out, "  op%td [fillcolor=%s, label=\"", i, colours[report->entries[i].outcome]);
    printLine(entry.opName, out);
    printLine(ref(location), out);
    printLine(entry.name, out);
    printLine(ref(entry.why ? entry.why : ""), out);
    fprintf(out, "%s, %s\"];\n", entry.outcome, sizeText(entry.bytes).text);
    free(location);
    for (ptrdiff_t j = 0; j < entry.numInputs; ++j)
      fprintf(out, "  op%d -> op%td;\n", entry.inputs[j], i);
  }
  fputs("}\n", out);
}
