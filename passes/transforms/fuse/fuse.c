// A tied weight is both gathered from and transposed for a matmul. Storing the transpose would
// store the weight twice, so the growth rule refuses it. Fusion has the matmul read the weight as
// it lies, so that the transpose is neither stored nor computed.
//
// A trial says which permutations would stay. One is fused if all that read it, directly or through
// other links, can do without it.

#include "passes/transforms/fuse/fuse.h"

#include "capi/core/data_type.h"
#include "passes/analysis/in_place.h"
#include "passes/ops/literal.h"
#include "passes/ops/roles.h"
#include "passes/plan/rewrite/scalars.h"
#include "passes/plan/trial.h"
#include "passes/transforms/fuse/candidates.h"
#include "passes/transforms/fuse/conversion_first.h"
#include "passes/transforms/fuse/site.h"

/// What the sites leave of a link's result.
typedef struct {
  MlirValue key;
  int usesLeft;
  /// The bytes that its TOSA sites would transpose instead.
  int64_t bytesMoved;
} LinkUses;

typedef struct {
  Rewriter rewriter;
  Trial trial;
  /// The results of the permutations that the growth rule refuses.
  ValueSet *refused;
  CarriedTensors *carried;
  FusionSite *sites;
} Fusion;

static bool isRefused(Fusion *fusion, MlirValue value) {
  Reason reason = trialPlanReason(&fusion->trial, value);
  return reason == REASON_GROWTH || reason == REASON_WIDENING || reason == REASON_BROADCAST;
}

/// Whether the plan takes the op that gives `value` off the per-call path.
static bool isRemoved(Fusion *fusion, MlirValue value) {
  return !trialPlanReason(&fusion->trial, value) && !opHidesConstant(definingOp(value));
}

static bool isTosaMatmul(MlirOperation op) {
  return opRowOf(op)->contraction && !opRowOf(op)->contraction->numChannels;
}

/// A tosa.cast stays an op of its own, so each site that shared it would repeat it.
static bool takesConversion(MlirOperation consumer, const CopyLink *link, bool isShared) {
  return isTosaMatmul(consumer) ? opIsFrontEnd(link->op) && !isShared : bodyCanConvert(link);
}

/// Walks back to the farthest refused permutation, and on over the links that nothing else needs.
/// It stops at a value that is stored.
static CopyLink *findLinks(Fusion *fusion, MlirOperation consumer, MlirValue value) {
  bool isShared = false;
  CopyLink *links = NULL, link;
  size_t numTaken = 0;
  for (; arrlen(links) < MOST_LINKS && readLink(definingOp(value), &link); value = link.input) {
    isShared |= !valueHasOneUse(value);
    if (isRemoved(fusion, value) ||
        (link.conversion.ptr && !takesConversion(consumer, &link, isShared)))
      break;
    bool extends = numTaken && numTaken == arrlenu(links) && valueHasOneUse(value);
    arrput(links, link);
    if (extends || setContains(&fusion->refused, value))
      numTaken = arrlenu(links);
  }
  arrsetlen(links, numTaken);
  return links;
}

static bool traceLayout(FusionSite *site) {
  MlirType weight = mlirValueGetType(siteWeight(site));
  if (!typeHasStaticShape(weight) || typeElementCount(weight) < 2 ||
      typeElementCount(weight) == INT64_MAX)
    return false;
  site->layout = layoutOfWeight(weight);
  for (ptrdiff_t i = arrlen(site->links) - 1; i >= 0; --i)
    if (!layoutThroughLink(&site->layout, &site->links[i]))
      return false;
  return true;
}

/// Leaves the conversion of a small weight out of the site. In the body, a second run would split
/// it out again and store it.
static void stopAtSmallConversion(const Fusion *fusion, FusionSite *site) {
  MlirType weight = mlirValueGetType(siteWeight(site));
  MlirType element = elementTypeOf(operandType(site->consumer, site->operand));
  if (isLargeTensor(withElementType(weight, element)) ||
      bytesOfType(weight) > fusion->rewriter.session->growth.limit)
    return;
  size_t count = 0;
  while (count < arrlenu(site->links) && mlirOperationIsNull(site->links[count].conversion))
    ++count;
  arrsetlen(site->links, count);
}

/// Gives up the farthest links until the consumer can read what is left.
static bool fitSite(Fusion *fusion, FusionSite *site) {
  bool isTosa = isTosaMatmul(site->consumer);
  if (!isTosa && arrlen(site->links))
    stopAtSmallConversion(fusion, site);
  for (; arrlen(site->links); (void)arrpop(site->links))
    // Reading the weight this late could keep a loop from overwriting it in place.
    if (traceLayout(site) && (!isTosa || bytesMovedBySwap(site) >= 0) &&
        !resultMustStayInPlace(&fusion->carried, siteWeight(site)))
      return true;
  arrfree(site->links);
  return false;
}

static void addSites(Fusion *fusion, MlirOperation op) {
  Structure structure;
  CopyLink link;
  bool isTosa = isTosaMatmul(op);
  if (!isTosa && (!readStructure(op, &structure) || readLink(op, &link)))
    return;
  for (int i = 0; i < (isTosa ? 2 : structure.numInputs); ++i) {
    FusionSite site = {op, i, .links = findLinks(fusion, op, mlirOperationGetOperand(op, i))};
    if (fitSite(fusion, &site))
      arrput(fusion->sites, site);
  }
}

/// A consumer may be constant itself, as a dequantisation that is refused too is.
static void findSites(Fusion *fusion) {
  const AnalysisCache *analyses = &fusion->rewriter.analyses;
  for (ptrdiff_t s = 0; s < arrlen(analyses->constants.steps); ++s) {
    const Step *step = &analyses->constants.steps[s];
    if (step->kind == STEP_WORK && step->numValues && !opIsFrontEnd(step->op) &&
        isRefused(fusion, mlirOperationGetResult(step->op, 0)))
      addSites(fusion, step->op);
  }
  for (ptrdiff_t i = 0; i < arrlen(analyses->runTimeOps); ++i)
    addSites(fusion, analyses->runTimeOps[i]);
}

static bool isInRemovedStep(Fusion *fusion, MlirOperation op) {
  for (; !mlirOperationIsNull(op); op = mlirOperationGetParentOperation(op))
    if (mlirOperationGetNumResults(op) && isRemoved(fusion, mlirOperationGetResult(op, 0)))
      return true;
  return false;
}

/// The uses of each link that the per-call path would have without fusion.
static LinkUses *countUses(Fusion *fusion) {
  LinkUses *uses = NULL;
  for (const FusionSite *site = fusion->sites; site < fusion->sites + arrlen(fusion->sites); ++site)
    for (ptrdiff_t i = 0; i < arrlen(site->links); ++i) {
      LinkUses own = {.key = linkResult(&site->links[i])};
      if (hmgeti(uses, own.key) >= 0)
        continue;
      FOR_EACH_USE (use, own.key) {
        own.usesLeft += !isInRemovedStep(fusion, mlirOpOperandGetOwner(use));
      }
      hmputs(uses, own);
    }
  return uses;
}

/// Takes away the site's use, and those of the links that it leaves unused. Returns their number.
static ptrdiff_t dropUses(LinkUses *uses, const FusionSite *site) {
  ptrdiff_t count = 0;
  while (count < arrlen(site->links) && !--hmgetp(uses, linkResult(&site->links[count]))->usesLeft)
    ++count;
  return count;
}

/// Whether a permutation goes, and moved more bytes than what takes its place.
static bool isWorthFusing(Fusion *fusion, LinkUses *uses, const FusionSite *site) {
  for (const CopyLink *link = site->links; link < site->links + arrlen(site->links); ++link) {
    const LinkUses *own = hmgetp(uses, linkResult(link));
    if (setContains(&fusion->refused, own->key) && !own->usesLeft &&
        own->bytesMoved < bytesOfType(mlirValueGetType(own->key)))
      return true;
  }
  return false;
}

/// Empties the links of the other sites.
static void keepWorthwhileSites(Fusion *fusion) {
  LinkUses *uses = countUses(fusion);
  FusionSite *end = fusion->sites + arrlen(fusion->sites);
  for (const FusionSite *site = fusion->sites; site < end; ++site) {
    dropUses(uses, site);
    for (ptrdiff_t i = 0; isTosaMatmul(site->consumer) && i < arrlen(site->links); ++i) {
      LinkUses *own = hmgetp(uses, linkResult(&site->links[i]));
      own->bytesMoved = saturatingAdd(own->bytesMoved, bytesMovedBySwap(site));
    }
  }
  for (FusionSite *site = fusion->sites; site < end; ++site)
    if (!isWorthFusing(fusion, uses, site))
      arrfree(site->links);
  hmfree(uses);
}

/// Last first: a consumer that is replaced may give the weight of a later site, but not of an
/// earlier one.
static void commit(Fusion *fusion, LinkUses *uses) {
  for (ptrdiff_t s = arrlen(fusion->sites) - 1; s >= 0; --s) {
    const FusionSite *site = &fusion->sites[s];
    if (!site->links)
      continue;
    bool isTosa = isTosaMatmul(site->consumer);
    MlirOperation op = (isTosa ? swapFactors : readThroughMap)(&fusion->rewriter, site);
    if (mlirOperationIsNull(op))
      continue;
    for (ptrdiff_t i = s - 1;
         i >= 0 && mlirOperationEqual(fusion->sites[i].consumer, site->consumer); --i) {
      fusion->sites[i].consumer = op;
      // Swapping the factors has moved the other operand too, so its site is stale.
      if (isTosa)
        arrfree(fusion->sites[i].links);
    }
    for (ptrdiff_t i = dropUses(uses, site) - 1; i >= 0; --i)
      rewriterReport(&fusion->rewriter, site->links[i].op, OUTCOME_FUSED, REASON_NONE);
  }
}

static Status fuseCandidates(Session *session, const MlirValue *candidates, bool *hasChanged) {
  Fusion fusion = {.rewriter = rewriterCreate(session), .trial = {.rewriter = &fusion.rewriter}};
  for (ptrdiff_t i = 0; i < arrlen(candidates); ++i)
    trialNote(&fusion.trial, candidates[i], CHANGE_QUERIED);
  Status status = trialRun(&fusion.trial);
  for (ptrdiff_t i = 0; isOk(status) && i < arrlen(candidates); ++i)
    if (isRefused(&fusion, candidates[i]))
      hmputs(fusion.refused, (ValueSet){candidates[i]});
  if (fusion.refused)
    findSites(&fusion);
  if (fusion.sites)
    keepWorthwhileSites(&fusion);
  LinkUses *uses = countUses(&fusion);
  trialDestroy(&fusion.trial);
  commit(&fusion, uses);
  hmfree(uses);
  for (ptrdiff_t i = 0; i < arrlen(fusion.sites); ++i)
    arrfree(fusion.sites[i].links);
  arrfree(fusion.sites);
  hmfree(fusion.refused);
  hmfree(fusion.carried);
  *hasChanged = fusion.rewriter.hasChanged;
  rewriterFinish(&fusion.rewriter);
  return status;
}

/// It repeats, since a site may have stopped short of a permutation that its consumer can now
/// reach.
Status fusePermutations(Session *session) {
  if (opTableModelDialect())
    convertBeforeFusedTransposes(session);
  Status status = STATUS_OK;
  bool hasChanged = true;
  for (int round = 0; isOk(status) && hasChanged && round < MOST_TRIALS; ++round) {
    session->analyses = analysisCacheTake(&session->analyses, session->module);
    MlirValue *candidates = findCandidates(&session->analyses);
    if (!candidates)
      break;
    status = fuseCandidates(session, candidates, &hasChanged);
    arrfree(candidates);
  }
  return status;
}
