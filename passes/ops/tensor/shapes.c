// The shapes of ops' results, from the shapes and sizes that they take.

#include "capi/bridge/queries.h"
#include "passes/ops/roles.h"
#include "passes/ops/shapes/empty_tensors.h"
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

static void inferSelect(Site *site) {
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

static void inferCast(Site *site) {
  PartialShape shape = operandShape(site, 0);
  site->decision->action = ACTION_CAST;
  refineResult(site, 0, &shape);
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
static bool inferBroadcast(Site *site, int numOperands) {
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

static void inferTosaMul(Site *site) {
  acceptOperands(site);
  inferBroadcast(site, 2);
}

/// Upstream infers nothing for an extent that the slice leaves empty.
static void inferTosaSlice(Site *site) {
  inferByInterface(site);
  Integers start, size;
  PartialShape source = operandShape(site, 0);
  if (site->decision->problem || !factIntegers(&site->operands[1], &start) ||
      !factIntegers(&site->operands[2], &size) || start.count != source.rank ||
      size.count != source.rank)
    return;
  PartialShape shape = shapeOfRank(source.rank);
  for (int d = 0; d < source.rank; ++d)
    if (size.items[d] == 0 ||
        (size.items[d] == -1 && start.items[d] >= 0 && start.items[d] == source.extents[d]))
      shape.extents[d] = 0;
  refineResult(site, 0, &shape);
}

static void inferQuery(Site *site) {
  acceptOperands(site);
  site->isSureToVerify = mlirTypeIsARankedTensor(operandType(site->op, 0));
}

static void inferFromSizes(Site *site) {
  acceptOperands(site);
  site->isSureToVerify = !site->numOperands || !isTensorOperand(site, 0);
  PartialShape shape = tensorShape(site->results[0].type);
  if (mergeSizeOperands(site, &shape))
    refineResult(site, 0, &shape);
}

static void inferAllocation(Site *site) {
  bool copies = site->numOperands && isTensorOperand(site, 0);
  (copies ? inferSameShape : inferFromSizes)(site);
}

static int64_t listEntry(const Site *site, const char *name, int index) {
  return mlirDenseI64ArrayGetElement(opAttribute(site->op, name), index);
}

/// The sizes of a slice in each dimension of the whole tensor, the dropped ones included.
static PartialShape sliceSizes(const Site *site, const PartialShape *slice, int rank) {
  const SizeOperands *operands = site->rule->sizes;
  int first, dimensions[MAX_SHAPE_RANK], next = 0;
  int count =
      findSizeOperands(site->op, operands, sizedType(site->op, operands), &first, dimensions);
  PartialShape sizes = {.rank = rank};
  for (int d = 0; d < rank; ++d) {
    sizes.extents[d] = listEntry(site, "static_sizes", d);
    if (mlirShapedTypeIsDynamicSize(sizes.extents[d]))
      sizes.extents[d] = next < count ? slice->extents[dimensions[next++]] : UNKNOWN;
  }
  return sizes;
}

/// Whether a size is zero, or must be for the op to run, as the slice starts at the end.
static bool sliceIsEmpty(const Site *site, const PartialShape *slice, const PartialShape *whole) {
  PartialShape sizes = sliceSizes(site, slice, whole->rank);
  for (int d = 0; d < whole->rank; ++d)
    if (sizes.extents[d] == 0 || (sizes.extents[d] == UNKNOWN && whole->extents[d] != UNKNOWN &&
                                  listEntry(site, "static_offsets", d) >= whole->extents[d]))
      return true;
  return false;
}

static void inferExtractSlice(Site *site) {
  inferFromSizes(site);
  PartialShape slice = tensorShape(site->results[0].type), whole = operandShape(site, 0);
  if (sliceIsEmpty(site, &slice, &whole))
    site->decision->action = ACTION_REPLACE;
}

/// What the verifier of an insertion asks of the entries that will be static.
static bool checkInBounds(Site *site, const PartialShape *slice) {
  PartialShape whole = operandShape(site, 1), sizes = sliceSizes(site, slice, whole.rank);
  for (int d = 0; d < whole.rank; ++d) {
    int64_t offset = listEntry(site, "static_offsets", d), last = offset;
    int64_t size = sizes.extents[d], stride = listEntry(site, "static_strides", d);
    if (whole.extents[d] == UNKNOWN || mlirShapedTypeIsDynamicSize(offset))
      continue;
    if (size > 0 && stride > 0)
      last = saturatingAdd(offset, saturatingMultiply(size - 1, stride));
    if (last >= whole.extents[d])
      return contradict(site, "the slice runs past the end of dimension %d", d);
  }
  return true;
}

static void inferInsertSlice(Site *site) {
  acceptOperands(site);
  PartialShape slice = operandShape(site, 0), whole = operandShape(site, 1);
  if (!mergeSizeOperands(site, &slice))
    return;
  if (sliceIsEmpty(site, &slice, &whole)) {
    if (site->numResults)
      forwardOperands(site, 1);
    else
      site->decision->action = ACTION_ERASE;
    return;
  }
  wantShape(site, 0, &slice);
  // A parallel insertion is valid only inside its loop, so a copy of it cannot be asked.
  if (site->numResults)
    site->results[0].type = site->wanted[1];
  else
    site->isSureToVerify = checkInBounds(site, &slice);
}

static void inferPad(Site *site) {
  acceptOperands(site);
  PartialShape source = operandShape(site, 0), shape = {.rank = source.rank};
  const char *const sides[] = {"static_low", "static_high"};
  for (int side = 0, operand = 1; side < 2; ++side) {
    for (int d = 0; d < shape.rank; ++d) {
      int64_t *extent = &shape.extents[d];
      int64_t padding = listEntry(site, sides[side], d);
      if (mlirShapedTypeIsDynamicSize(padding))
        padding = factInteger(&site->operands[operand++]);
      if (*extent == NO_INTEGER || padding == NO_INTEGER ||
          __builtin_add_overflow(*extent, padding, extent))
        *extent = NO_INTEGER;
    }
  }
  PartialShape padded = shapeOfRank(shape.rank), declared = tensorShape(site->results[0].type);
  bool isAllPadding = typeIsEmpty(site->operands[0].type);
  for (int d = 0; d < shape.rank; ++d) {
    int64_t extent = shape.extents[d];
    isAllPadding |= declared.extents[d] != UNKNOWN && extent == declared.extents[d];
    if (extent == NO_INTEGER || source.extents[d] == UNKNOWN ||
        __builtin_add_overflow(extent, source.extents[d], &extent))
      extent = NO_INTEGER;
    if (!mergeSize(site, &padded, d, extent))
      return;
  }
  if (refineResult(site, 0, &padded) && isAllPadding)
    site->decision->action = ACTION_REPLACE;
}

static void inferTosaPad(Site *site) {
  inferByInterface(site);
  MlirType result = site->results[0].type, element = elementTypeOf(result);
  bool canSplat = mlirTypeIsAFloat(element) ||
                  (mlirTypeIsAInteger(element) && mlirIntegerTypeIsSignless(element));
  bool isKnown = mlirTypeIsARankedTensor(result) && !mlirAttributeIsNull(site->operands[1].value) &&
                 mlirTypeIsARankedTensor(site->operands[2].type);
  if (typeIsEmpty(site->operands[0].type) && canSplat && isKnown && probeVerifies(site))
    site->decision->action = ACTION_REPLACE;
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

static void inferConcat(Site *site) {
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
static bool divideAmong(Site *site, int64_t total, int64_t *extents, int count) {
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

/// Each extent of `collapsed` is the product of a group of those of `expanded`, and must be dynamic
/// in the IR exactly where one of the group is. An op on an empty tensor goes, so that is spared.
static bool reassociate(Site *site, PartialShape *collapsed, PartialShape *expanded) {
  MlirAttribute groups = opAttribute(site->op, "reassociation");
  if (collapsed->rank == 0)
    return divideAmong(site, 1, expanded->extents, expanded->rank);
  int64_t *group = expanded->extents;
  if (typeIsEmpty(site->operands[0].type))
    site->decision->action = ACTION_REPLACE;
  for (int d = 0; d < collapsed->rank; ++d) {
    int count = (int)mlirArrayAttrGetNumElements(mlirArrayAttrGetElement(groups, d));
    if (!divideAmong(site, collapsed->extents[d], group, count))
      return false;
    multiplyExtents(group, count, &collapsed->extents[d]);
    for (int i = 0; i < count; ++i, ++group)
      if (*group == UNKNOWN && site->decision->action != ACTION_REPLACE)
        collapsed->extents[d] = UNKNOWN;
  }
  return true;
}

static void inferCollapse(Site *site) {
  acceptOperands(site);
  PartialShape source = operandShape(site, 0), result = tensorShape(site->results[0].type);
  if (reassociate(site, &result, &source) && refineResult(site, 0, &result))
    wantShape(site, 0, &source);
}

static void inferExpand(Site *site) {
  acceptOperands(site);
  PartialShape source = operandShape(site, 0), result = tensorShape(site->results[0].type);
  for (int d = 0; d < result.rank; ++d)
    if (result.extents[d] == UNKNOWN)
      result.extents[d] = maxInt(listEntry(site, "static_output_shape", d), UNKNOWN);
  if (mergeSizeOperands(site, &result) && reassociate(site, &source, &result) &&
      refineResult(site, 0, &result))
    wantShape(site, 0, &source);
  if (typeIsEmpty(site->results[0].type))
    site->decision->action = ACTION_REPLACE;
}

/// For tensor.reshape, and for tosa.reshape, in which -1 stands for the elements left over.
static void inferReshape(Site *site) {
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

/// The indices' leading dimensions, then the source's, of which those gathered are 1 or dropped.
static void inferGather(Site *site) {
  acceptOperands(site);
  PartialShape source = operandShape(site, 0), shape = operandShape(site, 1);
  MlirAttribute gathered = opAttribute(site->op, "gather_dims");
  int rank = tensorShape(site->results[0].type).rank;
  bool keepsUnits = --shape.rank + source.rank == rank;
  for (int d = 0, next = 0; d < source.rank && shape.rank < rank; ++d) {
    bool isGathered = next < mlirDenseArrayGetNumElements(gathered) &&
                      mlirDenseI64ArrayGetElement(gathered, next) == d;
    next += isGathered;
    if (!isGathered || keepsUnits)
      shape.extents[shape.rank++] = isGathered ? 1 : source.extents[d];
  }
  refineResult(site, 0, &shape);
}

static void inferScatter(Site *site) {
  acceptOperands(site);
  site->results[0].type = site->wanted[1];
}

static const SizeOperands allOperands = {.segment = -1}, afterFirst = {.segment = -1, .first = 1};
static const SizeOperands firstSegment = {.segment = 0};
static const SizeOperands extractedSizes = {.segment = 2, .attribute = "static_sizes"};
static const SizeOperands insertedSizes = {
    .segment = 3, .attribute = "static_sizes", .describesOperand = true};
static const SizeOperands expandedSizes = {
    .segment = -1, .first = 1, .attribute = "static_output_shape"};
static const SizeOperands packTiles = {
    .segment = 3, .attribute = "static_inner_tiles", .listsLastDimensions = true};
static const SizeOperands unpackTiles = {.segment = -1,
                                         .first = 2,
                                         .attribute = "static_inner_tiles",
                                         .listsLastDimensions = true,
                                         .describesOperand = true};

const ShapeRule tensorShapeRules[] = {
    {"arith.select", .inferShapes = inferSelect},
    {"bufferization.alloc_tensor", .inferShapes = inferAllocation, .sizes = &firstSegment,
     .allowsEmpty = true},
    {"linalg.pack", .inferShapes = inferPacking, .sizes = &packTiles},
    {"linalg.softmax", .inferShapes = inferSameShape},
    {"linalg.unpack", .inferShapes = inferPacking, .sizes = &unpackTiles},
    {"quant.dcast", .inferShapes = inferSameShape},
    {"quant.qcast", .inferShapes = inferSameShape},
    {"quant.scast", .inferShapes = inferSameShape},
    {"tensor.bitcast", .inferShapes = inferSameShape},
    {"tensor.cast", .inferShapes = inferCast},
    {"tensor.collapse_shape", .inferShapes = inferCollapse,
     .emitResultExtent = emitCollapsedExtent},
    {"tensor.concat", .inferShapes = inferConcat, .emitResultExtent = emitConcatExtent,
     .isConcat = true},
    {"tensor.dim", .inferShapes = inferQuery},
    {"tensor.empty", .inferShapes = inferFromSizes, .sizes = &allOperands, .allowsEmpty = true},
    {"tensor.expand_shape", .inferShapes = inferExpand, .sizes = &expandedSizes},
    {"tensor.extract", .inferShapes = inferQuery},
    {"tensor.extract_slice", .inferShapes = inferExtractSlice, .sizes = &extractedSizes},
    {"tensor.gather", .inferShapes = inferGather},
    {"tensor.generate", .inferShapes = inferFromSizes, .sizes = &allOperands},
    {"tensor.insert_slice", .inferShapes = inferInsertSlice, .sizes = &insertedSizes},
    {"tensor.pad", .inferShapes = inferPad, .emitResultExtent = emitPadExtent},
    {"tensor.parallel_insert_slice", .inferShapes = inferInsertSlice, .sizes = &insertedSizes},
    {"tensor.rank", .inferShapes = inferQuery},
    {"tensor.reshape", .inferShapes = inferReshape, .allowsEmpty = true},
    {"tensor.scatter", .inferShapes = inferScatter},
    {"tensor.splat", .inferShapes = inferFromSizes, .sizes = &afterFirst},
    {"tosa.concat", .inferShapes = inferConcat, .emitResultExtent = emitConcatExtent,
     .isConcat = true},
    {"tosa.dim", .inferShapes = inferQuery},
    {"tosa.mul", .inferShapes = inferTosaMul},
    {"tosa.pad", .inferShapes = inferTosaPad, .emitResultExtent = emitTosaPadExtent},
    {"tosa.reshape", .inferShapes = inferReshape},
    {"tosa.slice", .inferShapes = inferTosaSlice},
    {.name = NULL},
};
