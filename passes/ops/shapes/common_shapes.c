// The rules for shapes that several dialects share.

#include "passes/ops/roles.h"
#include "passes/ops/shapes/common.h"
#include "passes/ops/shapes/probe.h"

static bool isTensorOperand(const Site *site, int operand) {
  return mlirTypeIsATensor(site->operands[operand].type);
}

/// Gives every tensor result the shape, and every tensor operand too.
static void unify(Site *site, const PartialShape *shape) {
  for (int i = 0; i < site->numResults; ++i)
    if (mlirTypeIsATensor(site->results[i].type))
      refineResult(site, i, shape);
  for (int i = 0; i < site->numOperands; ++i)
    if (isTensorOperand(site, i))
      wantShape(site, i, shape);
}

// Casts make the types identical: these ops' syntax has room for only one.
void inferSameShape(Site *site) {
  acceptOperands(site);
  PartialShape shape = shapeOfRank(UNKNOWN);
  for (int i = 0; i < site->numOperands + site->numResults; ++i) {
    PartialShape other = i < site->numOperands
                             ? operandShape(site, i)
                             : tensorShape(site->results[i - site->numOperands].type);
    if (!shapeMerge(&shape, &other)) {
      contradict(site, "its operands and results must have one shape");
      return;
    }
  }
  unify(site, &shape);
}

void inferSelect(Site *site) {
  if (isTensorOperand(site, 0)) {
    inferSameShape(site);
    return;
  }
  acceptOperands(site);
  int64_t condition = factInteger(&site->operands[0]);
  PartialShape shape = operandShape(site, condition ? 1 : 2), other = operandShape(site, 2);
  if (condition == NO_INTEGER) {
    shapeJoin(&shape, &other);
    unify(site, &shape);
  } else {
    site->decision->action = ACTION_FORWARD;
    site->decision->choice = condition ? 1 : 2;
    refineResult(site, 0, &shape);
  }
}

void inferFromDestination(Site *site) {
  acceptOperands(site);
  for (int i = 0; i < site->numResults; ++i) {
    int tied = (int)bridgeOpGetTiedOperand(site->op, i);
    if (tied >= 0 && isTensorOperand(site, tied))
      site->results[i].type = site->wanted[tied];
  }
}

/// Upstream's inference gives up on a dynamic extent beside a static one, and on a conflict.
bool inferBroadcast(Site *site, int numOperands) {
  PartialShape shape = shapeOfRank(0);
  for (int i = 0; i < numOperands; ++i) {
    PartialShape other = operandShape(site, i);
    if (isTensorOperand(site, i) && !shapeBroadcast(&shape, &other))
      return contradict(site, "they do not broadcast");
  }
  // Beyond this, TOSA asks only for certain ranks.
  site->isSureToVerify = opIsFrontEnd(site->op);
  for (int i = 0; i < site->numOperands; ++i)
    site->isSureToVerify &= i < numOperands ? mlirTypeIsARankedTensor(operandType(site->op, i))
                                            : !typeIsDynamic(operandType(site->op, i));
  return refineResult(site, 0, &shape);
}

void inferByInterface(Site *site) {
  acceptOperands(site);
  if (bridgeOpBroadcasts(site->op) && site->numResults == 1 &&
      mlirTypeIsATensor(site->results[0].type)) {
    inferBroadcast(site, site->numOperands);
    return;
  }
  MlirType *types = allocate((size_t)site->numResults, sizeof *types);
  bool inferred = bridgeOpCanInferTypes(site->op) && probeInferTypes(site, types);
  for (int i = 0; inferred && i < site->numResults; ++i) {
    if (mlirTypeIsNull(types[i])) {
      contradict(site, "result %d would have a negative extent", i);
    } else if (mlirTypeIsATensor(site->results[i].type)) {
      PartialShape shape = tensorShape(types[i]);
      refineResult(site, i, &shape);
    }
  }
  free(types);
}

void inferQuery(Site *site) {
  acceptOperands(site);
  site->isSureToVerify = mlirTypeIsARankedTensor(operandType(site->op, 0));
}

void inferFromSizes(Site *site) {
  acceptOperands(site);
  site->isSureToVerify = !site->numOperands || !isTensorOperand(site, 0);
  PartialShape shape = tensorShape(site->results[0].type);
  if (mergeSizeOperands(site, &shape))
    refineResult(site, 0, &shape);
}

void inferAllocation(Site *site) {
  bool copies = site->numOperands && isTensorOperand(site, 0);
  (copies ? inferSameShape : inferFromSizes)(site);
}

int concatAxis(MlirOperation op) {
  return (int)mlirIntegerAttrGetValueInt(opAttribute(op, opIsFrontEnd(op) ? "axis" : "dim"));
}

/// Where the parts of known length fill the declared result, the others are empty.
static void findEmptyParts(Site *site, int axis) {
  int64_t left = tensorShape(site->results[0].type).extents[axis];
  for (int i = 0; left > 0 && i < site->numOperands; ++i)
    left -= maxInt(operandShape(site, i).extents[axis], 0);
  for (int i = 0; left == 0 && i < site->numOperands; ++i) {
    PartialShape part = operandShape(site, i);
    if (part.extents[axis] == UNKNOWN) {
      part.extents[axis] = 0;
      wantShape(site, i, &part);
    }
  }
}

void inferConcat(Site *site) {
  acceptOperands(site);
  int axis = concatAxis(site->op);
  int64_t total = 0;
  PartialShape shape = shapeOfRank(UNKNOWN);
  for (int i = 0; i < site->numOperands; ++i) {
    PartialShape part = operandShape(site, i);
    if (part.rank <= axis || axis < 0) {
      inferByInterface(site);
      return;
    }
    if (total == UNKNOWN || part.extents[axis] == UNKNOWN ||
        __builtin_add_overflow(total, part.extents[axis], &total))
      total = UNKNOWN;
    part.extents[axis] = UNKNOWN;
    if (!shapeMerge(&shape, &part)) {
      contradict(site, "they differ outside dimension %d", axis);
      return;
    }
  }
  shape.extents[axis] = total;
  if (refineResult(site, 0, &shape) && total == UNKNOWN)
    findEmptyParts(site, axis);
}

/// Fills in the one unknown among `extents`, if there is just one and `total` is known.
bool divideAmong(Site *site, int64_t total, int64_t *extents, int count) {
  int64_t *open = NULL, product;
  for (int d = 0; d < count; ++d) {
    if (extents[d] == UNKNOWN && open)
      return true;
    open = extents[d] == UNKNOWN ? &extents[d] : open;
  }
  if (open)
    *open = 1;
  bool fits = multiplyExtents(extents, count, &product);
  if (open)
    *open = total == UNKNOWN || product <= 0 ? UNKNOWN : total / product;
  if (fits && (total == UNKNOWN || (open && product ? total % product == 0 : total == product)))
    return true;
  return contradict(site, "the number of elements would change");
}

/// For tensor.reshape, and for tosa.reshape, in which -1 stands for the elements left over.
void inferReshape(Site *site) {
  acceptOperands(site);
  Integers sizes;
  if (!factIntegers(&site->operands[1], &sizes))
    return;
  PartialShape source = operandShape(site, 0), shape = shapeOfRank(sizes.count);
  bool isTosa = !isTensorOperand(site, 1);
  for (int d = 0; d < sizes.count; ++d)
    if (!(isTosa && sizes.items[d] == -1) && !mergeSize(site, &shape, d, sizes.items[d]))
      return;
  int64_t total = UNKNOWN;
  if (source.rank != UNKNOWN && !multiplyExtents(source.extents, source.rank, &total))
    total = UNKNOWN;
  if (!refineResult(site, 0, &shape))
    return;
  shape = tensorShape(site->results[0].type);
  if (divideAmong(site, total, shape.extents, shape.rank))
    refineResult(site, 0, &shape);
}
