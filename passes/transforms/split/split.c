// Split lifts the weight-only scalar work out of the body of a linalg.generic. If the body computes
// x * rsqrt(v + eps) with v from a constant vector, then rsqrt(v + eps) becomes a generic over that
// vector, which the fold can store, and the body keeps only the multiplication.
//
// Inputs that are broadcasts are first read from their sources, as they then depend on fewer loops.
// A trial then says whether each lifted value would be stored. If not, its op is left out, and the
// next trial lifts what comes before it.

#include "passes/transforms/split/split.h"

#include "capi/core/data_type.h"
#include "capi/core/marks.h"
#include "passes/analysis/in_place.h"
#include "passes/ops/roles.h"
#include "passes/plan/rewrite/broadcast_source.h"
#include "passes/plan/rewrite/round_trip.h"
#include "passes/plan/trial.h"

typedef struct {
  MlirOperation op;
  MappedValue tensor;
  bool mayTrap;
} Lift;

/// One linalg.generic with something to lift.
typedef struct {
  Structure generic;
  Draft draft;
  Lift *lifts;
} SplitSite;

typedef struct {
  Rewriter rewriter;
  Trial trial;
  ValueSet *excluded;
  SplitSite *sites;
} Split;

/// Whether the op reads nothing but constants and globals, and what is computed from those alone.
static bool readsOnlyGlobals(Rewriter *rewriter, MlirOperation op, int *budget) {
  if (mlirOperationIsNull(op) || --*budget < 0)
    return false;
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); ++i) {
    MlirValue operand = mlirOperationGetOperand(op, i);
    if (constantsFind(&rewriter->analyses.constants, operand) < 0 &&
        !readsOnlyGlobals(rewriter, definingOp(operand), budget))
      return false;
  }
  return mlirOperationGetNumOperands(op) || opAccessesGlobal(op);
}

/// An op on hoisted weights, such as a dequantisation, was constant to the run that hoisted them.
/// That run did not split it, so a second must not.
static bool readGeneric(Rewriter *rewriter, MlirOperation op, Structure *generic) {
  int budget = 64;
  return mlirOperationGetNumRegions(op) && opHas(op, TRAIT_GENERIC) &&
         (mlirAttributeIsNull(opAttribute(isolatedOpAround(op), HOISTED_ATTRIBUTE)) ||
          !readsOnlyGlobals(rewriter, op, &budget)) &&
         readStructure(op, generic);
}

/// Changes only `operands`, which are the op's. False if it does not.
static bool readFromSource(Rewriter *rewriter, CarriedTensors **carried, const Structure *generic,
                           MappedValue *operands, int input) {
  MlirValue operand = mlirOperationGetOperand(generic->op, input);
  MlirType type = mlirValueGetType(operand);
  BroadcastSource broadcast;
  if (!valueIsUsed(mlirBlockGetArgument(generic->body, input)) ||
      !findBroadcastSource(rewriter, operand, &broadcast) ||
      (typeHasStaticShape(type) && typeElementCount(type) <= axesElements(&broadcast.inSource)) ||
      !axesHaveSameExtents(&broadcast.inSource, &broadcast.inValue))
    return false;
  // Reading it this late could keep a loop from overwriting it in place.
  if (resultMustStayInPlace(carried, broadcast.source))
    return false;
  MlirAffineExpr subscripts[PRERUN_MAX_RANK];
  for (int i = 0; i < broadcast.inValue.count; ++i)
    subscripts[i] =
        mlirAffineMapGetResult(operandMap(generic, input), broadcast.inValue.dimensions[i]);
  MappedValue old = operands[input];
  operands[input] =
      (MappedValue){broadcast.source, mapOfSource(&broadcast, generic->numLoops, subscripts)};
  if (!loopsAreBounded(operands)) {
    operands[input] = old;
    return false;
  }
  rewriterReport(rewriter, definingOp(operand), OUTCOME_SPLIT, REASON_NONE);
  rewriterRelease(rewriter, operand);
  return true;
}

static void bypassBroadcasts(Rewriter *rewriter) {
  CarriedTensors *carried = NULL;
  for (ptrdiff_t i = 0; i < arrlen(rewriter->analyses.runTimeOps); ++i) {
    Structure generic;
    if (!readGeneric(rewriter, rewriter->analyses.runTimeOps[i], &generic))
      continue;
    MappedValue *operands = collectMappedOperands(generic.op);
    bool hasChanged = false;
    for (int input = 0; input < generic.numInputs; ++input)
      hasChanged |= readFromSource(rewriter, &carried, &generic, operands, input);
    if (hasChanged)
      genericSetOperands(generic.op, operands, generic.numOperands);
    arrfree(operands);
  }
  hmfree(carried);
}

static bool hasOnlyKnownUsers(KnownScalars **known, MlirValue value) {
  FOR_EACH_USE (use, value) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    if (mlirOperationGetNumResults(user) != 1 ||
        !lookUpScalar(known, mlirOperationGetResult(user, 0)))
      return false;
  }
  return true;
}

static void exclude(Split *split, MlirValue value) { hmputs(split->excluded, (ValueSet){value}); }

/// The known scalars, up to the point where the body has made a weight narrowest.
static KnownScalars *findLiftable(Split *split, const Structure *generic) {
  KnownScalars *known = findKnownScalars(&split->rewriter, generic, &split->excluded);
  MlirValue narrow = findRoundTrip(split->rewriter.session, generic, &known);
  if (!narrow.ptr)
    return known;
  FOR_EACH_USE (use, narrow) {
    if (mlirOperationGetNumResults(mlirOpOperandGetOwner(use)))
      exclude(split, mlirOperationGetResult(mlirOpOperandGetOwner(use), 0));
  }
  hmfree(known);
  return findKnownScalars(&split->rewriter, generic, &split->excluded);
}

static void propose(Split *split, const Structure *generic) {
  SplitSite site = {*generic, {generic->op, mlirOperationGetLocation(generic->op), NULL}, NULL};
  KnownScalars *known = findLiftable(split, generic);
  for (ptrdiff_t i = 0; i < hmlen(known); ++i) {
    MlirValue value = known[i].key;
    int input = inputOfArgument(generic, value);
    bool isInterior = hasOnlyKnownUsers(&known, value);
    if (input >= 0 && isInterior && valueIsUsed(value))
      trialNote(&split->trial, mlirOperationGetOperand(generic->op, input), CHANGE_LOSES_USE);
    if (input >= 0 || isInterior || !known[i].value.isWeightWork)
      continue;
    Lift lift = {definingOp(value), liftScalar(&site.draft, generic, &known, value),
                 known[i].value.mayTrap};
    trialNote(&split->trial, lift.tensor.value, CHANGE_GAINS_USE);
    arrput(site.lifts, lift);
  }
  hmfree(known);
  if (site.lifts)
    arrput(split->sites, site);
}

/// Excludes at once the inputs that have no value, which saves a trial for each op after them.
static void excludeInputs(Split *split, const Structure *generic, Reason reason) {
  if (reason != REASON_ELIDED && reason != REASON_NO_VALUE)
    return;
  for (int i = 0; i < generic->numInputs; ++i)
    if (trialEvalReason(&split->trial, mlirOperationGetOperand(generic->op, i)) == reason)
      exclude(split, mlirBlockGetArgument(generic->body, i));
}

static bool review(Split *split, const SplitSite *site, bool isLate) {
  bool isAccepted = true;
  for (const Lift *lift = site->lifts; lift < site->lifts + arrlen(site->lifts); ++lift) {
    Reason planReason = trialPlanReason(&split->trial, lift->tensor.value);
    Reason reason = planReason || !lift->mayTrap
                        ? planReason
                        : trialEvalReason(&split->trial, lift->tensor.value);
    if (!reason)
      continue;
    rewriterReport(&split->rewriter, lift->op, OUTCOME_STAYED, reason);
    exclude(split, mlirOperationGetResult(lift->op, 0));
    if (isAccepted && planReason)
      excludeInputs(split, &site->generic, reason);
    isAccepted = false;
  }
  // A long body would otherwise use up the trials of all the others.
  if (!isAccepted && isLate) {
    FOR_EACH_OP (op, site->generic.body) {
      if (mlirOperationGetNumResults(op))
        exclude(split, mlirOperationGetResult(op, 0));
    }
  }
  return isAccepted;
}

/// Earlier values go first, so that replacing one never erases another that is still to come.
static void commit(Rewriter *rewriter, SplitSite *site) {
  MappedValue *operands = collectMappedOperands(site->generic.op);
  for (const Lift *lift = site->lifts; lift < site->lifts + arrlen(site->lifts); ++lift) {
    rewriterReport(rewriter, lift->op, OUTCOME_SPLIT, REASON_NONE);
    MlirValue argument = genericStageInput(site->generic.op, &operands, lift->tensor,
                                           mlirOperationGetLocation(lift->op));
    rewriterReplaceScalar(rewriter, lift->op, argument);
  }
  genericSetOperands(site->generic.op, operands, (int)arrlen(operands));
  arrfree(operands);
  draftKeep(&site->draft);
}

static Status liftScalars(Split *split) {
  Status status = STATUS_OK;
  bool isAccepted = false;
  for (int round = 0; isOk(status) && !isAccepted && round < MOST_TRIALS; ++round) {
    for (ptrdiff_t i = 0; i < arrlen(split->rewriter.analyses.runTimeOps); ++i) {
      Structure generic;
      if (readGeneric(&split->rewriter, split->rewriter.analyses.runTimeOps[i], &generic))
        propose(split, &generic);
    }
    status = trialRun(&split->trial);
    isAccepted = isOk(status);
    for (ptrdiff_t i = 0; isOk(status) && i < arrlen(split->sites); ++i)
      isAccepted &= review(split, &split->sites[i], round >= MOST_TRIALS / 2);
    trialReset(&split->trial);
    for (ptrdiff_t i = 0; i < arrlen(split->sites); ++i) {
      if (isAccepted)
        commit(&split->rewriter, &split->sites[i]);
      else
        draftWithdraw(&split->sites[i].draft);
      arrfree(split->sites[i].lifts);
    }
    arrfree(split->sites);
  }
  return status;
}

Status splitGenerics(Session *session) {
  Split split = {.rewriter = rewriterCreate(session), .trial = {.rewriter = &split.rewriter}};
  bypassBroadcasts(&split.rewriter);
  if (split.rewriter.hasChanged) {
    rewriterFinish(&split.rewriter);
    split.rewriter = rewriterCreate(session);
  }
  Status status = liftScalars(&split);
  hmfree(split.excluded);
  trialDestroy(&split.trial);
  rewriterFinish(&split.rewriter);
  return status;
}
