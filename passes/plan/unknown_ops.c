#include "passes/plan/unknown_ops.h"

#include "passes/analysis/purity.h"
#include "passes/ops/roles.h"
#include "passes/plan/report_links.h"

/// What has been found of a likely step.
typedef struct {
  int entry;
  /// REASON_NONE if the step is known to be constant.
  Reason reason;
} Finding;

typedef struct {
  Report *report;
  BridgeSymbolCache *symbols;
  /// A copy that shares its arrays, since a lookup needs one that is not const.
  Constants known;
  const int *knownEntries;
  Constants likely;
  Finding *findings;
} UnknownOpSearch;

static bool hasNoInputs(MlirOperation op) {
  return !mlirOperationGetNumOperands(op) && !mlirOperationGetNumRegions(op);
}

static bool readsForeignParameter(const UnknownOpSearch *search, const Step *step) {
  return step->kind != STEP_ARGUMENT && hasNoInputs(step->op) &&
         !mlirAttributeIsNull(foreignParameterOf(valueHolderOf(step->op, search->symbols)));
}

/// The entry of step `s`, which is added if there is none.
static int entryOf(UnknownOpSearch *search, int s) {
  MlirOperation op = search->likely.steps[s].op;
  Finding *finding = &search->findings[s];
  finding->entry = reportFindStayed(search->report, op);
  if (finding->entry >= 0)
    return finding->entry;
  return finding->entry =
             reportAddOp(search->report, op, OUTCOME_STAYED, finding->reason, bytesOfResults(op));
}

/// The reason of the first op inside `root` that is known and cannot fold, or REASON_UNKNOWN_OP.
static Reason reasonInside(UnknownOpSearch *search, MlirOperation root) {
  FOR_EACH_NESTED_OP_SKIPPING (op, root, opRowOf(op)->converter) {
    Reason reason = reasonNotPure(op, search->symbols);
    if (reason && reason != REASON_UNKNOWN_OP)
      return reason;
  }
  return REASON_UNKNOWN_OP;
}

/// A known op stays for its inputs' sake, or else for an unknown op in its regions or its callee.
static Reason explainKnownOp(UnknownOpSearch *search, const Step *step) {
  Reason reason = REASON_NONE;
  FOR_EACH_INPUT (input, &search->likely, step) {
    const Finding *source = &search->findings[input->step];
    if (!source->reason || !input->isRead)
      continue;
    // An unknown constant is no work, so it has an entry only where it holds a known op back.
    if (source->entry < 0)
      entryOf(search, input->step);
    if (reason != REASON_FOREIGN_PARAMETER)
      reason = source->reason == REASON_FOREIGN_PARAMETER ? source->reason : REASON_INPUT_STAYED;
  }
  if (reason || !opTableConverters())
    return reason ? reason : REASON_UNKNOWN_OP;
  MlirOperation callee = calleeByRow(step->op, search->symbols);
  return reasonInside(search, mlirOperationIsNull(callee) ? step->op : callee);
}

/// The first unknown op in the step or its callee. It tells which dialect needs a lowering.
static MlirIdentifier nameUnknownOp(UnknownOpSearch *search, MlirOperation root) {
  MlirOperation callee = calleeByRow(root, search->symbols);
  FOR_EACH_NESTED_OP (op, callee.ptr ? callee : root)
    if (op.ptr != callee.ptr && !opHas(op, TRAIT_PLAIN_REGIONS) && !bridgeOpIsStructured(op) &&
        !opHas(op, TRAIT_TERMINATOR) && !bridgeOpIsCall(op) &&
        reasonNotPure(op, search->symbols) == REASON_UNKNOWN_OP)
      return mlirOperationGetName(op);
  return (MlirIdentifier){NULL};
}

/// A root that has an entry is linked to its own weight.
static void addLinks(UnknownOpSearch *search, const Step *step, int entry) {
  ReportLinker linker = {search->report, search->symbols, &search->known, search->knownEntries,
                         NULL};
  ReportNode *node = &search->report->entries[entry].node;
  FOR_EACH_INPUT (input, &search->likely, step) {
    if (search->findings[input->step].entry >= 0)
      addPosition(&node->inputs, search->findings[input->step].entry);
    else if (input->isRead)
      linkValue(&linker, node, search->likely.values[input->value].value);
  }
  if (search->report->entries[entry].reason == REASON_UNKNOWN_OP)
    search->report->entries[entry].unknownOp = nameUnknownOp(search, step->op);
  if (step->kind == STEP_ROOT)
    linkSource(&linker, node, search->likely.values[step->firstValue].value);
}

static void examineStep(UnknownOpSearch *search, int s) {
  const Step *step = &search->likely.steps[s];
  Finding *finding = &search->findings[s];
  *finding = (Finding){.entry = -1};
  if (!step->numValues || step->kind == STEP_EMPTY)
    return;
  int known = constantsFindStep(&search->known, search->likely.values[step->firstValue].value);
  if (readsForeignParameter(search, step)) {
    finding->reason = REASON_FOREIGN_PARAMETER;
    addLinks(search, step, entryOf(search, s));
  } else if (known >= 0) {
    finding->entry = search->knownEntries ? search->knownEntries[known] : -1;
  } else {
    Reason own = reasonNotPure(step->op, search->symbols);
    finding->reason = own ? own : explainKnownOp(search, step);
    if (own != REASON_UNKNOWN_OP || !hasNoInputs(step->op))
      addLinks(search, step, entryOf(search, s));
  }
}

void reportAddUnknownOps(Report *report, const Constants *known, const int *entries) {
  UnknownOpSearch search = {.report = report,
                            .symbols = bridgeSymbolCacheCreate(),
                            .known = *known,
                            .knownEntries = entries};
  search.likely = findLikelyConstants(known->module, search.symbols);
  search.findings = allocate(arrlenu(search.likely.steps), sizeof(Finding));
  for (int s = 0; s < arrlen(search.likely.steps); ++s)
    examineStep(&search, s);
  free(search.findings);
  constantsDestroy(&search.likely);
  bridgeSymbolCacheDestroy(search.symbols);
}
