#include "passes/plan/growth.h"

#include "capi/core/data_type.h"
#include "passes/ops/model_dialect.h"

static bool holdsSplat(MlirValue root, BridgeSymbolCache *symbols) {
  ParameterSource source;
  return valueFindSource(root, symbols, &source) && !mlirAttributeIsNull(source.attribute) &&
         mlirAttributeIsADenseElements(source.attribute) &&
         mlirDenseElementsAttrIsSplat(source.attribute);
}

/// Each weight counts once, however many ops or functions take it, and with or without a value.
static int64_t measureWeights(const WorkGraph *graph, BridgeSymbolCache *symbols) {
  struct {
    MlirAttribute key;
  } *names = NULL;
  int64_t total = 0;
  for (int v = 0; v < graph->numValues; ++v) {
    MlirValue value = graph->constants.values[v].value;
    StepKind kind = graph->constants.steps[graph->constants.values[v].step].kind;
    if ((kind != STEP_ROOT && kind != STEP_ARGUMENT) || graph->values[v].original != v)
      continue;
    MlirType type = builtinTypeOf(mlirValueGetType(value));
    MlirAttribute name = argumentParameterName(value);
    if (!mlirTypeIsAShaped(type) || holdsSplat(value, symbols) || hmgeti(names, name) >= 0)
      continue;
    if (!mlirAttributeIsNull(name))
      hmputs(names, (typeof(*names)){name});
    total = saturatingAdd(total, bytesOfType(type));
  }
  hmfree(names);
  return total;
}

/// Null if there is none.
static MlirAttribute noteOf(MlirOperation module) {
  MlirAttribute note = opAttribute(module, GROWTH_ATTRIBUTE);
  return note.ptr && mlirAttributeIsADictionary(note) ? note : mlirAttributeGetNull();
}

int64_t growthReadNote(MlirOperation module, const char *key) {
  MlirAttribute note = noteOf(module);
  if (mlirAttributeIsNull(note))
    return -1;
  MlirAttribute size = mlirDictionaryAttrGetElementByName(note, ref(key));
  bool isSize = !mlirAttributeIsNull(size) && mlirAttributeIsAInteger(size) &&
                mlirTypeEqual(mlirAttributeGetType(size),
                              mlirIntegerTypeGet(mlirAttributeGetContext(size), 64));
  return isSize ? mlirIntegerAttrGetValueInt(size) : -1;
}

void growthWriteNote(MlirOperation module, const char *key, int64_t count) {
  MlirContext context = mlirOperationGetContext(module);
  MlirAttribute note = noteOf(module);
  MlirNamedAttribute *entries = NULL;
  for (intptr_t i = 0; note.ptr && i < mlirDictionaryAttrGetNumElements(note); ++i)
    if (!refEquals(mlirIdentifierStr(mlirDictionaryAttrGetElement(note, i).name), key))
      arrput(entries, mlirDictionaryAttrGetElement(note, i));
  if (count >= 0)
    arrput(entries,
           namedAttribute(key, mlirIntegerAttrGet(mlirIntegerTypeGet(context, 64), count)));
  if (entries)
    mlirOperationSetDiscardableAttributeByName(
        module, ref(GROWTH_ATTRIBUTE), mlirDictionaryAttrGet(context, arrlen(entries), entries));
  else
    mlirOperationRemoveDiscardableAttributeByName(module, ref(GROWTH_ATTRIBUTE));
  arrfree(entries);
}

Allowance growthAllowance(Session *session, const WorkGraph *graph, BridgeSymbolCache *symbols) {
  GrowthBudget *budget = &session->growth;
  if (!budget->isOpen) {
    int64_t noted = growthReadNote(session->module, "weights");
    budget->isOpen = true;
    budget->hasNote = noted >= 0;
    budget->weights = budget->hasNote ? noted : measureWeights(graph, symbols);
    budget->spent = toSize(growthReadNote(session->module, "spent"));
    double share = (double)budget->weights * session->options.maxGrowthPercent / 100;
    // The cap keeps a huge percentage from meaning `inf`, which turns the growth rule off.
    budget->limit = maxInt(session->options.maxGrowth, share < 0x1p62 ? (int64_t)share : 1L << 62);
  }
  return (Allowance){budget->limit, toSize(budget->limit - budget->spent)};
}

static void noteWanted(GrowthBudget *budget, Bytes wanted) {
  budget->needed = maxInt(budget->needed, toSize(budget->spent + budget->withheld + wanted));
}

void growthSpend(Session *session, const WorkGraph *graph, bool isFinal) {
  GrowthBudget *budget = &session->growth;
  if (isFinal && graph->isOverBudget)
    growthNoteRefusal(session, graph->wantedGrowth, graph->wantedGrowth - graph->growth);
  else
    noteWanted(budget, graph->growth);
  budget->spent += graph->growth;
  budget->hasGrown |= graph->storedBytes > graph->freedBytes;
}

void growthNoteRefusal(Session *session, Bytes wanted, Bytes withheld) {
  GrowthBudget *budget = &session->growth;
  noteWanted(budget, wanted);
  budget->withheld += toSize(withheld);
  budget->hasRefused = true;
}

void growthForgetRefusals(Session *session, const GrowthBudget *before) {
  session->growth.needed = before->needed;
  session->growth.withheld = before->withheld;
  session->growth.hasRefused = before->hasRefused;
}

void growthFinish(Session *session) {
  const GrowthBudget *budget = &session->growth;
  // Padding costs no budget, but makes the weights larger. The note keeps their first size, of
  // which a later run takes its percentage.
  if (budget->hasNote || (budget->hasRefused && (budget->spent > 0 || budget->hasGrown))) {
    growthWriteNote(session->module, "spent", toSize(budget->spent));
    growthWriteNote(session->module, "weights", budget->weights);
  }
  // This count passes between the stages of a run. A later run needs it only if it ran out.
  if (growthReadNote(session->module, REFINE_OPS_LEFT) > 0)
    growthWriteNote(session->module, REFINE_OPS_LEFT, -1);
  if (session->report && budget->hasRefused)
    session->report->totals.neededGrowth = budget->needed;
}
