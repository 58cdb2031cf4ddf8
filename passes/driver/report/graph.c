// The report as a Graphviz graph that fits a page: each of the largest patterns once, with a
// legend and the gains.

#include "capi/core/ir.h"
#include "passes/driver/report/formats.h"
#include "passes/driver/report/patterns.h"
#include "passes/driver/report/summary.h"

#include <inttypes.h>

enum { MOST_PATTERNS = 6, MOST_BOXES = 40, LONGEST_LINE = 40, MOST_ABSORBED = 4, MOST_CALLS = 3 };

#define WEIGHT_COLOUR "#eeeeee"
#define USER_COLOUR "#37474f"

static const struct {
  const char *colour, *meaning;
} outcomes[NUM_OUTCOMES] = {[OUTCOME_FOLDED] = {"#b7e4c7", "computed now"},
                            [OUTCOME_HOISTED] = {"#bbdefb", "runs once"},
                            [OUTCOME_STAYED] = {"#ffcdd2", "still runs"},
                            [OUTCOME_SPLIT] = {"#e1bee7", "lifted out of a loop"},
                            [OUTCOME_ABSORBED] = {"#ffe082", "now in the weights"},
                            [OUTCOME_FUSED] = {"#b2ebf2", "read in place"},
                            [OUTCOME_MOVED] = {"#d7ccc8", "now on the narrow weight"}};

/// One line of a quoted label.
static void printLine(const Report *report, MlirStringRef text, FILE *out) {
  char *shown = displayText(report->context, text, LONGEST_LINE);
  for (const char *c = shown; *c; ++c) {
    if (*c == '"' || *c == '\\')
      fputc('\\', out);
    if (*c == '&')
      fputs("&amp;", out);
    else
      fputc(*c, out);
  }
  fputs("\\n", out);
  free(shown);
}

/// Takes `text`.
static void printOwnLine(const Report *report, char *text, FILE *out) {
  printLine(report, ref(text), out);
  free(text);
}

/// A file's location is its line, as the file is the model's.
static char *shortLocation(MlirLocation location) {
  if (mlirLocationIsAFileLineColRange(location))
    return formatText("at line %d", mlirLocationFileLineColRangeGetStartLine(location));
  return mlirLocationEqual(location, mlirLocationUnknownGet(mlirLocationGetContext(location)))
             ? duplicateText("constant")
             : locationToText(location);
}

/// A long name takes two lines, parted after the dot that is nearest to its middle.
static void printName(const Report *report, MlirStringRef name, FILE *out) {
  enum { LONGEST_WHOLE = 28 };
  size_t half = name.length / 2, cut = 0;
  for (size_t i = 0; name.length > LONGEST_WHOLE && !cut && i < half; ++i)
    cut = name.data[half - i] == '.' ? half - i + 1 : name.data[half + i] == '.' ? half + i + 1 : 0;
  if (cut)
    printLine(report, mlirStringRefCreate(name.data, cut), out);
  if (cut < name.length)
    printLine(report, mlirStringRefCreate(name.data + cut, name.length - cut), out);
}

static void printWeight(const Report *report, const ReportWeight *weight, FILE *out) {
  if (weight->label.length)
    printName(report, weight->label, out);
  else
    printOwnLine(report, shortLocation(weight->key.location), out);
  char *type = typeToText(weight->key.type);
  MlirStringRef shape = ref(type);
  if (mlirTypeIsATensor(weight->key.type))
    shape = mlirStringRefCreate(type + strlen("tensor<"), shape.length - strlen("tensor<>"));
  printLine(report, shape, out);
  free(type);
  fputs("\", shape=note, style=filled, fillcolor=\"" WEIGHT_COLOUR "\"", out);
}

static void printOp(const Report *report, const ReportNode *node, FILE *out) {
  printLine(report, mlirIdentifierStr(node->op), out);
  if (node->summary.ptr)
    printOwnLine(report, formatText("(%.*s)", REF_ARGS(mlirIdentifierStr(node->summary))), out);
}

static void printEntry(const Report *report, int position, FILE *out) {
  const ReportEntry *entry = &report->entries[position];
  printOp(report, &entry->node, out);
  if (entry->reason)
    fprintf(out, "stayed: %s\\n", prerunReportGetEntry((PrerunReport){report}, position).reason);
  fprintf(out, "\", fillcolor=\"%s\"", outcomes[entry->outcome].colour);
}

static void printAbsorbed(const Report *report, const int *absorbed, FILE *out) {
  ptrdiff_t count = arrlen(absorbed), shown = count > MOST_ABSORBED ? MOST_ABSORBED - 1 : count;
  for (ptrdiff_t i = 0; i < shown; ++i)
    printOp(report, &report->entries[absorbed[i]].node, out);
  if (shown < count)
    fprintf(out, "and %td more\\n", count - shown);
  fprintf(out, "\", fillcolor=\"%s\"", outcomes[OUTCOME_ABSORBED].colour);
}

/// Writes the label's text and closing quote, and the attributes after it.
static void printPart(const Report *report, PatternPart part, FILE *out) {
  switch (part.kind) {
  case PART_WEIGHT:
    printWeight(report, &report->weights[part.position], out);
    break;
  case PART_ENTRY:
    printEntry(report, part.position, out);
    break;
  case PART_USER:
    printOp(report, &report->users[part.position].node, out);
    fputs("\", fillcolor=\"" USER_COLOUR "\", fontcolor=white", out);
    break;
  case PART_ABSORBED:
    printAbsorbed(report, report->users[part.position].absorbed, out);
    break;
  case PART_CHAIN:
    fprintf(out, "%d op%s not drawn\", style=\"rounded,filled,dashed\", fillcolor=\"%s\"",
            part.count, plural(part.count),
            outcomes[report->entries[part.position].outcome].colour);
    break;
  case PART_INPUTS:
    fprintf(out, "%d more inputs\", style=\"rounded,dashed\"", part.count);
    break;
  }
}

static void printPattern(const Report *report, const Pattern *pattern, ptrdiff_t number,
                         FILE *out) {
  fprintf(out, "  subgraph cluster_%td {\n    label=<<b>%" PRId64 " &times;</b>>;\n", number,
          pattern->occurrences);
  fputs("    labeljust=l; labelloc=t; fontsize=14; style=rounded; color=\"#b0bec5\";\n", out);
  for (int p = 0; p < pattern->numParts; ++p) {
    fprintf(out, "    p%td_%d [label=\"", number, p);
    printPart(report, pattern->parts[p], out);
    fputs("];\n", out);
  }
  for (const PatternEdge *edge = pattern->edges; edge < pattern->edges + pattern->numEdges; ++edge)
    fprintf(out, "    p%td_%d -> p%td_%d%s;\n", number, edge->from, number, edge->to,
            pattern->parts[edge->to].kind == PART_ABSORBED ? " [style=dashed]" : "");
  fputs("  }\n", out);
}

static void printHtmlText(const char *text, FILE *out) {
  for (const char *c = text; *c; ++c)
    if (strchr("<>&\"\\[]", *c))
      fprintf(out, "&#%d;", *c);
    else
      fputc(*c, out);
}

static void printGain(const char *separator, const Gain *gain, FILE *out) {
  fprintf(out, "%s%s ", separator, gain->name);
  printHtmlText(gain->before.text, out);
  fputs(" &rarr; ", out);
  printHtmlText(gain->after.text, out);
}

static void printGains(const Report *report, FILE *out) {
  for (ptrdiff_t i = 0; i < minInt(arrlen(report->calls), MOST_CALLS); ++i) {
    char *name = displayText(report->context, report->calls[i].function, LONGEST_LINE);
    fputs("\none call of @", out);
    printHtmlText(name, out);
    free(name);
    Gain gains[NUM_CALL_GAINS];
    describeCall(report->calls[i], gains);
    for (int g = 0; g < NUM_CALL_GAINS; ++g)
      printGain(g ? ", " : ": ", &gains[g], out);
    fputs("<br/>", out);
  }
  Gain size = describeModel(report);
  printGain("\n", &size, out);
  printExactness(report, "<br/>\n", "", out);
  if (report->totals.isDryRun)
    fputs("<br/>\ndry run: nothing was changed or written", out);
}

/// It has the colours that the patterns that are drawn use, and says what is left out.
static void printLegend(const Report *report, const Pattern *patterns, ptrdiff_t numDrawn,
                        FILE *out) {
  bool isUsed[NUM_OUTCOMES] = {0};
  for (const Pattern *pattern = patterns; pattern < patterns + numDrawn; ++pattern)
    for (const PatternPart *part = pattern->parts; part < pattern->parts + pattern->numParts;
         ++part)
      if (part->kind == PART_ENTRY || part->kind == PART_CHAIN || part->kind == PART_ABSORBED)
        isUsed[part->kind == PART_ABSORBED ? OUTCOME_ABSORBED
                                           : report->entries[part->position].outcome] = true;
  fputs("    <tr><td><table border=\"0\" cellspacing=\"4\" cellpadding=\"4\"><tr>\n", out);
  fputs("    <td bgcolor=\"" WEIGHT_COLOUR "\"><b>weight</b><br/>name and type</td>\n", out);
  for (OpOutcome outcome = 0; outcome < NUM_OUTCOMES; ++outcome)
    if (isUsed[outcome])
      fprintf(out, "    <td bgcolor=\"%s\"><b>%s</b><br/>%s</td>\n", outcomes[outcome].colour,
              outcomeName(outcome), outcomes[outcome].meaning);
  fputs("    <td bgcolor=\"" USER_COLOUR "\"><font color=\"white\"><b>run-time op</b><br/>"
        "needs the input</font></td>\n    </tr></table></td></tr>\n",
        out);
  fputs("    <tr><td>Each pattern is drawn once, with its count and its largest weights.", out);
  int64_t occurrences = 0;
  for (ptrdiff_t i = numDrawn; i < arrlen(patterns); ++i)
    occurrences += patterns[i].occurrences;
  ptrdiff_t numLeft = arrlen(patterns) - numDrawn;
  if (numLeft)
    fprintf(out, " Left out: %td smaller pattern%s, in %" PRId64 " place%s.", numLeft,
            plural(numLeft), occurrences, plural(occurrences));
  fputs("</td></tr>\n", out);
}

/// Fills are drawn only if there is nothing else.
static ptrdiff_t countPatternsThatFit(const Pattern *patterns) {
  ptrdiff_t count = 0;
  for (int boxes = 0; count < minInt(arrlen(patterns), MOST_PATTERNS); ++count) {
    boxes += patterns[count].numParts;
    if ((count && boxes > MOST_BOXES) ||
        (patterns[count].interest == HAS_ONLY_FILLS && patterns[0].interest != HAS_ONLY_FILLS))
      break;
  }
  return count;
}

void printGraph(const Report *report, FILE *out) {
  Pattern *patterns = findPatterns(report);
  ptrdiff_t numDrawn = countPatternsThatFit(patterns);
  fprintf(out,
          "digraph prerun {\n"
          "  graph [fontname=Helvetica, fontsize=10, size=\"10,10\", pad=0.15, nodesep=0.15,\n"
          "         ranksep=0.25, pack=10, packmode=\"array_it%d\"];\n"
          "  node [fontname=Helvetica, fontsize=10, shape=box, style=\"rounded,filled\",\n"
          "        color=\"#78909c\", margin=\"0.1,0.05\", height=0.3];\n"
          "  edge [color=\"#546e7a\", arrowsize=0.6];\n",
          numDrawn == 4 ? 2 : 3);
  fputs("  label=<<table border=\"0\">\n", out);
  if (numDrawn)
    printLegend(report, patterns, numDrawn, out);
  fputs("    <tr><td>", out);
  printGains(report, out);
  fputs("</td></tr></table>>;\n", out);
  if (!numDrawn)
    fputs("  nothing [label=\"No work depends on the weights alone\", style=rounded];\n", out);
  for (ptrdiff_t i = 0; i < numDrawn; ++i)
    printPattern(report, &patterns[i], i, out);
  fputs("}\n", out);
  arrfree(patterns);
}
