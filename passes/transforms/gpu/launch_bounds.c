#include "passes/transforms/gpu/launch_bounds.h"

#include "passes/transforms/gpu/attributes.h"

typedef enum { GRID, BLOCK, CLUSTER } Subject;
typedef enum { ANY_TARGET, NVVM, ROCDL, OPENCL } Target;
typedef enum {
  /// array<i32: x, y, z>
  EXACT_SIZES,
  /// The same, but sizes of 1 may be left off the end.
  LEADING_SIZES,
  /// The same, but only the product counts, as a maximum.
  MAX_PRODUCT,
  /// An integer.
  MAX_COUNT,
  /// "min,max"
  COUNT_RANGE,
} BoundForm;

typedef struct {
  const char *name;
  /// The spelling for functions other than gpu.func, where there is one.
  const char *hostName;
  Subject subject;
  Target target;
  BoundForm form;
} BoundKind;

/// Of rivals, the first that holds is taken, so the stronger come first.
static const BoundKind kinds[] = {
    {"known_grid_size", "gpu.known_grid_size", GRID, ANY_TARGET, EXACT_SIZES},
    {"known_block_size", "gpu.known_block_size", BLOCK, ANY_TARGET, EXACT_SIZES},
    {"known_cluster_size", "gpu.known_cluster_size", CLUSTER, ANY_TARGET, EXACT_SIZES},
    {"nvvm.reqntid", NULL, BLOCK, NVVM, LEADING_SIZES},
    {"nvvm.maxntid", NULL, BLOCK, NVVM, MAX_PRODUCT},
    {"nvvm.cluster_dim", NULL, CLUSTER, NVVM, LEADING_SIZES},
    {"nvvm.cluster_max_blocks", NULL, CLUSTER, NVVM, MAX_COUNT},
    {"rocdl.reqd_work_group_size", NULL, BLOCK, ROCDL, EXACT_SIZES},
    {"rocdl.flat_work_group_size", NULL, BLOCK, ROCDL, COUNT_RANGE},
    {"rocdl.max_flat_work_group_size", NULL, BLOCK, ROCDL, MAX_COUNT},
    {"reqd_work_group_size", NULL, BLOCK, OPENCL, EXACT_SIZES},
};

static MlirStringRef hostName(const BoundKind *kind) {
  return ref(kind->hostName ? kind->hostName : kind->name);
}

bool offerBound(HostBounds *bounds, MlirStringRef name, const Selection *selection) {
  for (size_t i = 0; i < COUNT_OF(kinds); ++i) {
    if (!refEquals(name, kinds[i].name) && !mlirStringRefEqual(name, hostName(&kinds[i])))
      continue;
    if (selectionTakes(selection, ref(kinds[i].name), hostName(&kinds[i])))
      bounds->offered |= 1U << i;
    return true;
  }
  return false;
}

typedef struct {
  MlirAttribute value;
  /// 0 where any size will do.
  int64_t sizes[3];
  int64_t minCount, maxCount;
} Bound;

static bool readSizes(BoundForm form, Bound *bound) {
  if (!mlirAttributeIsADenseI32Array(bound->value))
    return false;
  intptr_t rank = mlirDenseArrayGetNumElements(bound->value);
  if (rank > 3 || rank < (form == EXACT_SIZES ? 3 : 1))
    return false;
  bound->maxCount = 1;
  for (intptr_t d = 0; d < 3; ++d) {
    int64_t size = d < rank ? mlirDenseI32ArrayGetElement(bound->value, d) : 1;
    if (size < 1)
      return false;
    bound->sizes[d] = form == MAX_PRODUCT ? 0 : size;
    bound->maxCount = saturatingMultiply(bound->maxCount, size);
  }
  return true;
}

static bool readRange(Bound *bound) {
  if (!mlirAttributeIsAString(bound->value))
    return false;
  char *text = refToText(mlirStringAttrGetValue(bound->value));
  char *end;
  bound->minCount = strtoll(text, &end, 10);
  bound->maxCount = *end == ',' ? strtoll(end + 1, &end, 10) : 0;
  bool isWhole = !*end;
  free(text);
  return isWhole;
}

/// False if the host's bound is malformed.
static bool readBound(const BoundKind *kind, MlirOperation host, Bound *bound) {
  *bound = (Bound){.value = mlirOperationGetAttributeByName(host, hostName(kind)), .minCount = 1};
  if (mlirAttributeIsNull(bound->value))
    bound->value = opAttribute(host, kind->name);

  bool isRead = kind->form == COUNT_RANGE ? readRange(bound)
                : kind->form == MAX_COUNT ? readInteger(bound->value, &bound->maxCount)
                                          : readSizes(kind->form, bound);
  return isRead && 1 <= bound->minCount && bound->minCount <= bound->maxCount;
}

typedef enum { PROVEN, UNPROVEN, CONTRADICTED } Proof;

/// 0 for a size that is not a positive constant.
static int64_t launchSize(const Launch *launch, Subject subject, intptr_t dimension) {
  intptr_t first = subject == GRID    ? launch->grid
                   : subject == BLOCK ? launch->block
                                      : launch->cluster;
  int64_t size = 1;
  if (first >= 0 &&
      !readConstantInteger(mlirOperationGetOperand(launch->op, first + dimension), &size))
    return 0;
  return maxInt(size, 0);
}

static Proof judgeLaunch(const BoundKind *kind, const Bound *bound, const Launch *launch) {
  // A launch without clusters gets those that nvvm.cluster_dim asks for, if they tile its grid.
  bool tilesGrid = kind->subject == CLUSTER && kind->form == LEADING_SIZES && launch->cluster < 0;
  Proof proof = PROVEN;
  int64_t count = 1;
  for (intptr_t d = 0; d < 3; ++d) {
    int64_t size = launchSize(launch, tilesGrid ? GRID : kind->subject, d);
    int64_t wanted = bound->sizes[d];
    if (!size)
      proof = UNPROVEN;
    else if (wanted && (tilesGrid ? size % wanted != 0 : size != wanted))
      return CONTRADICTED;
    else if (!tilesGrid)
      count = saturatingMultiply(count, size);
  }
  bool isOutside = count > bound->maxCount || (proof == PROVEN && count < bound->minCount);
  return isOutside ? CONTRADICTED : proof;
}

static Proof judge(const BoundKind *kind, const Bound *bound, const Caller *caller) {
  Proof worst = PROVEN;
  for (ptrdiff_t i = 0; i < arrlen(caller->launches); ++i) {
    Proof proof = judgeLaunch(kind, bound, &caller->launches[i]);
    worst = proof > worst ? proof : worst;
  }
  return worst;
}

void doubtContradictedBounds(HostBounds *bounds, const Caller *caller) {
  for (size_t i = 0; i < COUNT_OF(kinds); ++i) {
    Bound bound;
    if ((bounds->offered >> i & 1) && readBound(&kinds[i], caller->host, &bound) &&
        judge(&kinds[i], &bound, caller) == CONTRADICTED)
      bounds->doubted |= 1U << i;
  }
}

/// A target takes one bound on each size. Lowering turns known_block_size into nvvm.maxntid, which
/// a second one would duplicate, and ptxas refuses .maxntid beside .reqntid.
static bool hasRival(const BoundKind *kind, MlirAttribute own, BoundSet taken) {
  for (const BoundKind *other = kinds; other < kinds + COUNT_OF(kinds); ++other) {
    bool sharesTarget =
        kind->target == other->target || kind->target == ANY_TARGET || other->target == ANY_TARGET;
    if (other->subject != kind->subject || !sharesTarget)
      continue;
    if ((taken >> (other - kinds) & 1) || (other != kind && dictionaryHas(own, other->name)) ||
        (other->hostName && dictionaryHas(own, other->hostName)))
      return true;
  }
  return false;
}

void appendLaunchBounds(MlirNamedAttribute **entries, const HostBounds *bounds, MlirAttribute own,
                        const Caller *caller) {
  BoundSet taken = 0;
  for (size_t i = 0; i < COUNT_OF(kinds); ++i) {
    const BoundKind *kind = &kinds[i];
    Bound bound;
    if (!(bounds->offered >> i & 1) || !readBound(kind, caller->host, &bound) ||
        hasRival(kind, own, taken))
      continue;
    Proof proof = judge(kind, &bound, caller);
    // The kernel's own bound already says what its run-time sizes are.
    bool needsProof = (bounds->doubted >> i & 1) || dictionaryHas(own, kind->name);
    if (proof == PROVEN || (proof == UNPROVEN && !needsProof)) {
      arrput(*entries, namedAttribute(kind->name, bound.value));
      taken |= 1U << i;
    }
  }
}
