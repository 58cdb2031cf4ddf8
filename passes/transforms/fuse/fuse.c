// A tied weight is both gathered from and transposed for a matmul. Storing the transpose would
// store the weight twice, so the growth rule refuses it. Fusion has the matmul read the weight as
// it lies, so that the transpose is neither stored nor computed.
//
// A trial says which permutations would stay. One is fused if all that read it, directly or through
// other links, can do without it.

#include "passes/transforms/fuse/fuse.h"

#include "capi/core/data_type.h"
#include "passes/analysis/in_place.h"
#include "passes/ops/roles.h"
#include "passes/plan/rewrite/scalars.h"
#include "passes/plan/trial.h"
#include "passes/transforms/fuse/candidates.h"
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

static bool isTosaMatmul(MlirOperation op) {
  return opRowOf(op)->contraction && !opRowOf(op)->contraction->numChannels;
}

/// Walks back to the farthest refused permutation, and no further than a value that is stored. A
/// structured op also takes in the links before it that nothing else needs.
static Link *findLinks(Fusion *fusion, MlirOperation consumer, MlirValue value) {
  bool isStructured = !isTosaMatmul(consumer), isShared = false;
  Link *links = NULL, link;
  size_t numTaken = 0;
  for (; arrlen(links) < MOST_LINKS && readLink(definingOp(value), &link); value = link.input) {
    isShared |= !valueHasOneUse(value);
    bool isStored = !trialPlanReason(&fusion->trial, value) && !opHidesConstant(link.op);
    // A tosa.cast stays an op of its own, so each site that shared it would repeat it.
    bool canConvert = isStructured ? bodyCanConvert(&link)
                                   : !link.conversion.ptr || (opIsFrontEnd(link.op) && !isShared);
    if (isStored || !canConvert)
      break;
    arrput(links, link);
    bool extends = isStructured && numTaken && numTaken + 1 == arrlenu(links) &&
                   valueHasOneUse(value) && typeHasStaticShape(mlirValueGetType(link.input));
    if (extends || setContains(&fusion->refused, value))
      numTaken = arrlenu(links);
  }
  if (numTaken)
    arrsetlen(links, numTaken);
  else
    arrfree(links);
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

static void addSites(Fusion *fusion, MlirOperation op) {
  Structure structure;
  Link link;
  bool isTosa = isTosaMatmul(op);
  if (!isTosa && (!readStructure(op, &structure) || readLink(op, &link)))
    return;
  for (int i = 0; i < (isTosa ? 2 : structure.numInputs); ++i) {
    FusionSite site = {op, i, .links = findLinks(fusion, op, mlirOperationGetOperand(op, i))};
    // Reading the weight this late could keep a loop from overwriting it in place.
    if (site.links && traceLayout(&site) && (!isTosa || bytesMovedBySwap(&site) >= 0) &&
        !resultMustStayInPlace(&fusion->carried, siteWeight(&site))) {
      arrput(fusion->sites, site);
      if (isTosa)
        return;
    } else {
      arrfree(site.links);
    }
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

/// A use that only asks for a static extent does not count, as the fold removes it.
static LinkUses *usesOf(LinkUses **uses, MlirValue value) {
  if (hmgeti(*uses, value) < 0) {
    LinkUses counted = {.key = value};
    FOR_EACH_USE (use, value) {
      counted.usesLeft += !opHas(mlirOpOperandGetOwner(use), TRAIT_GIVES_EXTENT) ||
                          !operandIsUnread(mlirOpOperandGetOwner(use), 0);
    }
    hmputs(*uses, counted);
  }
  return hmgetp(*uses, value);
}

/// Takes away the site's use, and those of the links that it leaves unused. Returns their number.
static ptrdiff_t dropUses(LinkUses **uses, const FusionSite *site) {
  ptrdiff_t count = 0;
  while (count < arrlen(site->links) && !--usesOf(uses, linkResult(&site->links[count]))->usesLeft)
    ++count;
  return count;
}

/// Whether a permutation goes, and moved more bytes than what takes its place.
static bool isWorthFusing(Fusion *fusion, LinkUses **uses, const FusionSite *site) {
  for (const Link *link = site->links; link < site->links + arrlen(site->links); ++link) {
    const LinkUses *own = usesOf(uses, linkResult(link));
    if (setContains(&fusion->refused, own->key) && !own->usesLeft &&
        own->bytesMoved < bytesOfType(mlirValueGetType(own->key)))
      return true;
  }
  return false;
}

static void keepWorthwhileSites(Fusion *fusion) {
  LinkUses *uses = NULL;
  FusionSite *end = fusion->sites + arrlen(fusion->sites);
  for (const FusionSite *site = fusion->sites; site < end; ++site) {
    dropUses(&uses, site);
    for (ptrdiff_t i = 0; isTosaMatmul(site->consumer) && i < arrlen(site->links); ++i) {
      LinkUses *own = usesOf(&uses, linkResult(&site->links[i]));
      own->bytesMoved = saturatingAdd(own->bytesMoved, bytesMovedBySwap(site));
    }
  }
  for (FusionSite *site = fusion->sites; site < end; ++site)
    if (!isWorthFusing(fusion, &uses, site))
      arrfree(site->links);
  hmfree(uses);
}

/// Last first: a consumer that is replaced may give the weight of a later site, but not of an
/// earlier one.
static void commit(Fusion *fusion) {
  LinkUses *uses = NULL;
  for (const FusionSite *site = fusion->sites; site < fusion->sites + arrlen(fusion->sites); ++site)
    for (ptrdiff_t i = 0; i < arrlen(site->links); ++i)
      usesOf(&uses, linkResult(&site->links[i]));
  for (ptrdiff_t s = arrlen(fusion->sites) - 1; s >= 0; --s) {
    const FusionSite *site = &fusion->sites[s];
    if (!site->links)
      continue;
    MlirOperation op = isTosaMatmul(site->consumer) ? swapFactors(&fusion->rewriter, site)
                                                    : readThroughMap(&fusion->rewriter, site);
    if (mlirOperationIsNull(op))
      continue;
    for (ptrdiff_t i = s - 1;
         i >= 0 && mlirOperationEqual(fusion->sites[i].consumer, site->consumer); --i)
      fusion->sites[i].consumer = op;
    for (ptrdiff_t i = dropUses(&uses, site) - 1; i >= 0; --i)
      rewriterReport(&fusion->rewriter, site->links[i].op, OUTCOME_FUSED, REASON_NONE);
  }
  hmfree(uses);
}

Status fusePermutations(Session *session) {
  session->analyses = analysisCacheTake(&session->analyses, session->module);
  MlirValue *candidates = findCandidates(&session->analyses);
  if (!candidates)
    return STATUS_OK;
  Fusion fusion = {.rewriter = rewriterCreate(session), .trial = {.rewriter = &fusion.rewriter}};
  for (ptrdiff_t i = 0; i < arrlen(candidates); ++i)
    trialNote(&fusion.trial, candidates[i], CHANGE_QUERIED);
  Status status = trialRun(&fusion.trial);
  for (ptrdiff_t i = 0; isOk(status) && i < arrlen(candidates); ++i)
    if (isRefused(&fusion, candidates[i]))
      hmputs(fusion.refused, (ValueSet){candidates[i]});
  if (fusion.refused)
    findSites(&fusion);
  trialDestroy(&fusion.trial);
  if (fusion.sites) {
    keepWorthwhileSites(&fusion);
    commit(&fusion);
  }
  for (ptrdiff_t i = 0; i < arrlen(fusion.sites); ++i)
    arrfree(fusion.sites[i].links);
  arrfree(fusion.sites);
  arrfree(candidates);
  hmfree(fusion.refused);
  hmfree(fusion.carried);
  rewriterFinish(&fusion.rewriter);
  return status;
}
