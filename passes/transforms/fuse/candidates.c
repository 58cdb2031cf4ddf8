#include "passes/transforms/fuse/candidates.h"

#include "capi/core/data_type.h"
#include "passes/ops/roles.h"
#include "passes/transforms/fuse/link.h"

/// How a weight is read, through all the constants and loads that give it.
typedef struct {
  const void *key;
  int64_t bytes;
  /// The last op that was counted. The repeats of a permutation are stored once.
  MlirOperation reader;
} WeightReads;

static const void *weightKey(AnalysisCache *analyses, MlirValue root) {
  ParameterSource source;
  if (mlirValueIsABlockArgument(root) || !valueFindSource(root, analyses->symbols, &source))
    return root.ptr;
  return mlirAttributeIsNull(source.attribute) ? source.global.ptr : source.attribute.ptr;
}

static bool isStep(AnalysisCache *analyses, MlirOperation op) {
  return mlirOperationGetNumResults(op) &&
         constantsFind(&analyses->constants, mlirOperationGetResult(op, 0)) >= 0;
}

static bool readPermutation(MlirOperation op, CopyLink *link) {
  return (mlirOperationGetNumRegions(op) || opRowOf(op)->copy == COPY_PERMUTE) &&
         readLink(op, link) && linkPermutes(link);
}

/// A region is not part of the signature, so only a plain copy counts as a repeat.
static bool repeatsPermutation(MlirOperation op, MlirOperation earlier) {
  CopyLink link;
  return earlier.ptr && bridgeOpHashSignature(op) == bridgeOpHashSignature(earlier) &&
         copyKindOf(op) && copyKindOf(earlier) && readPermutation(op, &link);
}

static void addRead(AnalysisCache *analyses, WeightReads *reads, MlirValue root,
                    MlirOperation user) {
  bool isSlice = opRowOf(user)->copy == COPY_SLICE && isStep(analyses, user) &&
                 typeHasStaticShape(resultType(user, 0));
  if (repeatsPermutation(user, reads->reader))
    return;
  reads->reader = user;
  reads->bytes = saturatingAdd(reads->bytes,
                               bytesOfType(isSlice ? resultType(user, 0) : mlirValueGetType(root)));
}

static WeightReads *countReads(AnalysisCache *analyses) {
  const Constants *constants = &analyses->constants;
  WeightReads *all = NULL;
  for (ptrdiff_t v = 0; v < arrlen(constants->values); ++v) {
    MlirValue root = constants->values[v].value;
    StepKind kind = constants->steps[constants->values[v].step].kind;
    if ((kind != STEP_ROOT && kind != STEP_ARGUMENT) || !valueIsTensor(root) ||
        !typeHasStaticShape(mlirValueGetType(root)) || typeElementCount(mlirValueGetType(root)) < 2)
      continue;
    const void *key = weightKey(analyses, root);
    if (hmgeti(all, key) < 0)
      hmputs(all, ((WeightReads){.key = key}));
    WeightReads *reads = hmgetp(all, key);
    FOR_EACH_USE (use, root) {
      addRead(analyses, reads, root, mlirOpOperandGetOwner(use));
    }
  }
  return all;
}

typedef enum { PAYMENT_UNKNOWN, PAYMENT_MADE, PAYMENT_LACKING } Payment;

typedef struct {
  AnalysisCache *analyses;
  /// Null until it is needed.
  WeightReads *reads;
  /// Per step: whether it pays for itself, if a later one has asked.
  Payment *payments;
} CandidateSearch;

/// Decides for `*link`, or else gives the step before it in `*s`, and moves `*link` to that.
static Payment followLink(CandidateSearch *search, CopyLink *link, int *s) {
  AnalysisCache *analyses = search->analyses;
  *s = constantsFindStep(&analyses->constants, link->input);
  int64_t bytes = bytesOfType(mlirValueGetType(link->input));
  if (*s < 0 || link->conversion.ptr || bytesOfType(resultType(link->op, 0)) > bytes)
    return PAYMENT_LACKING;
  const Step *step = &analyses->constants.steps[*s];
  if (step->kind != STEP_WORK) {
    if (!search->reads)
      search->reads = countReads(analyses);
    const void *key = weightKey(analyses, link->input);
    const WeightReads *reads = hmgetp_null(search->reads, key);
    return !reads || reads->bytes <= bytes ? PAYMENT_MADE : PAYMENT_LACKING;
  }
  if (!valueHasOneUse(link->input))
    return PAYMENT_LACKING;
  if (search->payments[*s])
    return search->payments[*s];
  if (opRowOf(step->op)->copy != COPY_SLICE)
    return readLink(step->op, link) ? PAYMENT_UNKNOWN : PAYMENT_LACKING;
  *link = (CopyLink){.op = step->op, .input = mlirOperationGetOperand(step->op, 0)};
  return PAYMENT_UNKNOWN;
}

/// Whether storing the result would free as many bytes: it comes from a weight by copies that add
/// nothing, and no part of that weight is read twice.
static bool paysForItself(CandidateSearch *search, CopyLink link) {
  int *passed = NULL, s;
  Payment payment;
  while (!(payment = followLink(search, &link, &s)))
    arrput(passed, s);
  for (ptrdiff_t i = 0; i < arrlen(passed); ++i)
    search->payments[passed[i]] = payment;
  arrfree(passed);
  return payment == PAYMENT_MADE;
}

/// The same for a body that reads one input, whatever its maps, which are slow to get.
static bool bodyPaysForItself(CandidateSearch *search, MlirOperation op) {
  return mlirOperationGetNumRegions(op) && mlirOperationGetNumOperands(op) == 2 &&
         mlirOperationGetNumResults(op) == 1 && bridgeOpIsStructured(op) &&
         valueIsUsed(mlirBlockGetArgument(opBlock(op, 0), 0)) &&
         paysForItself(search, (CopyLink){.op = op, .input = mlirOperationGetOperand(op, 0)});
}

MlirValue *findCandidates(AnalysisCache *analyses) {
  const Step *steps = analyses->constants.steps;
  CandidateSearch search = {analyses, NULL, allocate(arrlenu(steps), sizeof(Payment))};
  MlirValue *candidates = NULL;
  for (ptrdiff_t s = 0; s < arrlen(steps); ++s) {
    CopyLink link;
    if (steps[s].kind == STEP_WORK && !bodyPaysForItself(&search, steps[s].op) &&
        readPermutation(steps[s].op, &link) && !paysForItself(&search, link))
      arrput(candidates, linkResult(&link));
  }
  hmfree(search.reads);
  free(search.payments);
  return candidates;
}
