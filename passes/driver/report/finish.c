#include "passes/driver/report/finish.h"

#include "capi/core/data_type.h"
#include "passes/driver/report/formats.h"
#include "passes/driver/report/hints.h"
#include "passes/ops/model_dialect.h"
#include "passes/plan/call_cost.h"
#include "passes/plan/model_size.h"
#include "passes/plan/names.h"

typedef struct {
  CallGraph graph;
  PrerunReportCost *costs;
  ModelSize size;
} Measures;

static Measures measure(MlirOperation module) {
  Measures measures = {.graph = {.module = module, .symbols = bridgeSymbolCacheCreate()}};
  measures.costs = measureCalls(&measures.graph);
  measures.size = measureModel(module, measures.graph.symbols);
  return measures;
}

static void measuresDestroy(Measures *measures) {
  free(measures->costs);
  callGraphDestroy(&measures->graph);
  bridgeSymbolCacheDestroy(measures->graph.symbols);
}

static bool isCalledByHost(MlirOperation function) {
  return symbolIsPublic(function) && functionHasBody(function) &&
         !opAttribute(function, RUNS_ONCE_ATTRIBUTE).ptr;
}

/// Whether `list`, which has commas between its names, has this one.
static bool listHas(const char *list, MlirStringRef name) {
  char *padded = formatText(",%s,", list), *wanted = formatText(",%.*s,", REF_ARGS(name));
  bool has = strstr(padded, wanted) != NULL;
  free(padded);
  free(wanted);
  return has;
}

/// A function that only wraps another, as a test's main does, has no more arithmetic than that.
static bool doesMore(PrerunReportCost a, PrerunReportCost b) {
  if (a.arithmetic != b.arithmetic)
    return a.arithmetic > b.arithmetic;
  return a.arithmetic ? weighCost(a) < weighCost(b) : weighCost(a) > weighCost(b);
}

/// The function of this name that does the most, or without a name the public one. -1 if none.
static int findCostliest(const Measures *measures, MlirStringRef name) {
  int best = -1;
  for (int f = 0; f < hmlen(measures->graph.nodes); ++f) {
    MlirOperation function = measures->graph.nodes[f].key;
    bool isCandidate =
        name.data ? mlirStringRefEqual(symbolName(function), name) && functionHasBody(function)
                  : isCalledByHost(function);
    if (isCandidate && (best < 0 || doesMore(measures->costs[f], measures->costs[best])))
      best = f;
  }
  return best;
}

/// A stage reports a wrong `entry`.
static void chooseCalls(Report *report, const Measures *measures, const char *entry) {
  int costliest = *entry ? -1 : findCostliest(measures, (MlirStringRef){0});
  for (int f = 0; f < hmlen(measures->graph.nodes); ++f) {
    MlirStringRef name = symbolName(measures->graph.nodes[f].key);
    if (*entry ? listHas(entry, name) && findCostliest(measures, name) == f : f == costliest)
      arrput(report->calls, ((PrerunReportCall){.function = name, .before = measures->costs[f]}));
  }
}

static int64_t bytesOfInputs(MlirOperation function) {
  int64_t bytes = 0;
  for (intptr_t i = 0, count = functionNumArguments(function); i < count; ++i) {
    MlirType type = mlirValueGetType(mlirBlockGetArgument(opBlock(function, 0), i));
    if (!argumentHoldsWeight(function, i))
      bytes = saturatingAdd(bytes, bytesOfType(builtinTypeOf(type)));
  }
  return bytes;
}

/// Refinement removes a few ops as it finds shapes, and the figures are to be of the model as it
/// came. Each measure is a lower bound of those.
static void raiseCost(PrerunReportCost *cost, PrerunReportCost later) {
  later.ops = maxInt(later.ops, cost->ops);
  later.arithmetic = maxInt(later.arithmetic, cost->arithmetic);
  later.bytesRead = maxInt(later.bytesRead, cost->bytesRead);
  later.bytesWritten = maxInt(later.bytesWritten, cost->bytesWritten);
  *cost = later;
}

static bool mayLearnMore(const Session *session) {
  bool may = *session->options.paramNames || *session->options.constArgs;
  for (ptrdiff_t i = 0; i < arrlen(session->report->calls); ++i)
    may |= session->report->calls[i].before.hasDynamicShapes;
  return may;
}

void reportMeasureBefore(Session *session) {
  enum { LARGE_SPLAT_BYTES = 64 << 10 };
  Report *report = session->report;
  if (!report || (report->isMeasured && !mayLearnMore(session)))
    return;
  Measures measures = measure(session->module);
  if (!report->isMeasured)
    chooseCalls(report, &measures, session->options.entry);
  report->isMeasured = true;
  report->totals.modelBytesBefore = maxInt(report->totals.modelBytesBefore, measures.size.bytes);
  report->isMostlySplats =
      measures.size.splatBytes > maxInt(measures.size.bytes, LARGE_SPLAT_BYTES);
  for (ptrdiff_t i = 0; i < arrlen(report->calls); ++i) {
    int f = findCostliest(&measures, report->calls[i].function);
    if (f >= 0)
      raiseCost(&report->calls[i].before, measures.costs[f]);
  }
  measuresDestroy(&measures);
}

static void measureAfter(Report *report, MlirOperation module) {
  Measures measures = measure(module);
  report->totals.modelBytesAfter = measures.size.bytes;
  for (ptrdiff_t i = 0; i < arrlen(report->calls); ++i) {
    int f = findCostliest(&measures, report->calls[i].function);
    if (f < 0)
      continue;
    report->calls[i].after = measures.costs[f];
    report->calls[i].inputBytes = bytesOfInputs(measures.graph.nodes[f].key);
  }
  measuresDestroy(&measures);
}

static void labelWeight(Session *session, ReportWeight *weight) {
  if (weight->key.name.ptr) {
    MlirStringRef parameter =
        weight->key.isGlobal ? ref("") : nameOfAttribute(session, weight->key.attribute);
    weight->label = parameter.length ? parameter : mlirIdentifierStr(weight->key.name);
  } else if (weight->key.argument >= 0) {
    weight->label =
        reportHoldText(session->report, formatText("argument %d", weight->key.argument));
  }
}

/// The weights that an entry depends on, as positions, with the most telling first.
typedef struct {
  int count, items[MOST_NAMED_WEIGHTS];
} WeightList;

static bool tellsMore(const ReportWeight *a, const ReportWeight *b) {
  if (a->hasValue != b->hasValue)
    return b->hasValue;
  return bytesOfType(a->key.type) > bytesOfType(b->key.type);
}

static void insertWeight(const Report *report, WeightList *list, int weight) {
  for (int i = 0; i < list->count; ++i)
    if (list->items[i] == weight)
      return;
  int at = list->count;
  list->count += list->count < MOST_NAMED_WEIGHTS;
  for (; at && tellsMore(&report->weights[weight], &report->weights[list->items[at - 1]]); --at)
    if (at < MOST_NAMED_WEIGHTS)
      list->items[at] = list->items[at - 1];
  if (at < MOST_NAMED_WEIGHTS)
    list->items[at] = weight;
}

static void nameWeights(Report *report, ReportEntry *entry, const WeightList *list) {
  entry->numWeights = list->count;
  entry->hasNamedWeight = list->count && report->weights[list->items[0]].label.length;
  for (int i = 0; i < list->count; ++i) {
    const ReportWeight *weight = &report->weights[list->items[i]];
    entry->weights[i] = weight->label.length
                            ? weight->label
                            : reportHoldText(report, locationToText(weight->key.location));
  }
}

static void explainWhatStayed(Report *report) {
  WeightList *lists = allocate(arrlenu(report->entries), sizeof(WeightList));
  for (ptrdiff_t e = 0; e < arrlen(report->entries); ++e) {
    ReportEntry *entry = &report->entries[e];
    for (ptrdiff_t i = 0; i < arrlen(entry->node.sources); ++i)
      insertWeight(report, &lists[e], entry->node.sources[i]);
    for (ptrdiff_t i = 0; i < arrlen(entry->node.inputs); ++i)
      for (int w = 0; w < lists[entry->node.inputs[i]].count; ++w)
        insertWeight(report, &lists[e], lists[entry->node.inputs[i]].items[w]);
    if (entry->outcome != OUTCOME_STAYED)
      continue;
    nameWeights(report, entry, &lists[e]);
    addHint(report, entry, lists[e].count ? &report->weights[lists[e].items[0]] : NULL);
  }
  free(lists);
}

void reportFinish(Session *session) {
  Report *report = session->report;
  if (!report)
    return;
  report->context = mlirOperationGetContext(session->module);
  measureAfter(report, session->module);
  for (Inexact kind = INEXACT_NONE + 1; kind < NUM_INEXACT; ++kind) {
    PrerunReportInexact inexact = describeInexact(kind);
    inexact.count = reportCountInexact(report, kind);
    if (inexact.count)
      arrput(report->inexact, inexact);
  }
  report->totals.isBitExact = !report->inexact;
  for (ptrdiff_t i = 0; i < hmlen(report->weights); ++i)
    labelWeight(session, &report->weights[i]);
  explainWhatStayed(report);
}
