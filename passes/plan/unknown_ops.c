#include "passes/plan/unknown_ops.h"

#include "capi/core/data_type.h"
#include "passes/analysis/purity.h"
#include "passes/ops/model_dialect.h"
#include "passes/ops/roles.h"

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
  int64_t bytes = 0;
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); ++i)
    bytes = saturatingAdd(bytes, bytesOfType(builtinTypeOf(resultType(op, i))));
  return finding->entry = reportAddOp(search->report, op, OUTCOME_STAYED, finding->reason, bytes);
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

static void addInputs(UnknownOpSearch *search, const Step *step, int entry) {
  // The inputs that an earlier stage listed have lower numbers than those that are new.
  const int *listed = search->report->entries[entry].node.inputs;
  int64_t lastListed = -1;
  for (ptrdiff_t i = 0; i < arrlen(listed); ++i)
    lastListed = maxInt(lastListed, listed[i]);
  FOR_EACH_INPUT (input, &search->likely, step) {
    if (search->findings[input->step].entry > lastListed)
      reportAddInput(search->report, entry, search->findings[input->step].entry);
  }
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
    entryOf(search, s);
  } else if (known >= 0) {
    finding->entry = search->knownEntries ? search->knownEntries[known] : -1;
  } else {
    Reason own = reasonNotPure(step->op, search->symbols);
    finding->reason = own ? own : explainKnownOp(search, step);
    if (own != REASON_UNKNOWN_OP || !hasNoInputs(step->op))
      addInputs(search, step, entryOf(search, s));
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
