#include "passes/ops/tensor/shapes.h"

#include "passes/ops/emit.h"

void inferCast(Site *site) {
  PartialShape shape = operandShape(site, 0);
  site->decision->action = ACTION_CAST;
  refineResult(site, 0, &shape);
}

/// The sizes of a slice in each dimension of the whole tensor, the dropped ones included.
static PartialShape sliceSizes(const Site *site, const PartialShape *slice, int rank) {
  const SizeOperands *operands = site->rule->sizes;
  int first, dimensions[MAX_SHAPE_RANK], next = 0;
  int count =
      findSizeOperands(site->op, operands, sizedType(site->op, operands), &first, dimensions);
  PartialShape sizes = {.rank = rank};
  for (int d = 0; d < rank; ++d) {
    sizes.extents[d] = opArrayElement(site->op, "static_sizes", d);
    if (mlirShapedTypeIsDynamicSize(sizes.extents[d]))
      sizes.extents[d] = next < count ? slice->extents[dimensions[next++]] : UNKNOWN;
  }
  return sizes;
}

/// Whether a size is zero, or must be for the op to run, as the slice starts at the end.
static bool sliceIsEmpty(const Site *site, const PartialShape *slice, const PartialShape *whole) {
  PartialShape sizes = sliceSizes(site, slice, whole->rank);
  for (int d = 0; d < whole->rank; ++d)
    if (sizes.extents[d] == 0 ||
        (sizes.extents[d] == UNKNOWN && whole->extents[d] != UNKNOWN &&
         opArrayElement(site->op, "static_offsets", d) >= whole->extents[d]))
      return true;
  return false;
}

void inferExtractSlice(Site *site) {
  inferFromSizes(site);
  PartialShape slice = tensorShape(site->results[0].type), whole = operandShape(site, 0);
  if (sliceIsEmpty(site, &slice, &whole))
    site->decision->action = ACTION_REPLACE;
}

/// What the verifier of an insertion asks of the entries that will be static.
static bool checkInBounds(Site *site, const PartialShape *slice) {
  PartialShape whole = operandShape(site, 1), sizes = sliceSizes(site, slice, whole.rank);
  for (int d = 0; d < whole.rank; ++d) {
    int64_t offset = opArrayElement(site->op, "static_offsets", d), last = offset;
    int64_t size = sizes.extents[d], stride = opArrayElement(site->op, "static_strides", d);
    if (whole.extents[d] == UNKNOWN || mlirShapedTypeIsDynamicSize(offset))
      continue;
    if (size > 0 && stride > 0)
      last = saturatingAdd(offset, saturatingMultiply(size - 1, stride));
    if (last >= whole.extents[d])
      return contradict(site, "the slice runs past the end of dimension %d", d);
  }
  return true;
}

void inferInsertSlice(Site *site) {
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

void inferPad(Site *site) {
  acceptOperands(site);
  PartialShape source = operandShape(site, 0), shape = {.rank = source.rank};
  const char *const sides[] = {"static_low", "static_high"};
  for (int side = 0, operand = 1; side < 2; ++side) {
    for (int d = 0; d < shape.rank; ++d) {
      int64_t *extent = &shape.extents[d];
      int64_t padding = opArrayElement(site->op, sides[side], d);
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

void inferCollapse(Site *site) {
  acceptOperands(site);
  PartialShape source = operandShape(site, 0), result = tensorShape(site->results[0].type);
  if (reassociate(site, &result, &source) && refineResult(site, 0, &result))
    wantShape(site, 0, &source);
}

void inferExpand(Site *site) {
  acceptOperands(site);
  PartialShape source = operandShape(site, 0), result = tensorShape(site->results[0].type);
  for (int d = 0; d < result.rank; ++d)
    if (result.extents[d] == UNKNOWN)
      result.extents[d] = maxInt(opArrayElement(site->op, "static_output_shape", d), UNKNOWN);
  if (mergeSizeOperands(site, &result) && reassociate(site, &source, &result) &&
      refineResult(site, 0, &result))
    wantShape(site, 0, &source);
  if (typeIsEmpty(site->results[0].type))
    site->decision->action = ACTION_REPLACE;
}

/// The indices' leading dimensions, then the source's, of which those gathered are 1 or dropped.
void inferGather(Site *site) {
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

void inferScatter(Site *site) {
  acceptOperands(site);
  site->results[0].type = site->wanted[1];
}

void inferDim(Site *site) { inferExtent(site, factInteger(&site->operands[1])); }

void inferInsert(Site *site) {
  Integers items;
  int64_t index = soleIndex(site, 2);
  if (!factIntegers(&site->operands[1], &items) || index < 0 || index >= items.count)
    return;
  items.items[index] = factInteger(&site->operands[0]);
  setIntegers(site, &items);
}

void inferSlicedValues(Site *site) {
  if (tensorShape(site->operands[0].type).rank != 1)
    return;
  const char *const names[] = {"static_offsets", "static_sizes", "static_strides"};
  int64_t range[3];
  for (int i = 0, operand = 1; i < 3; ++i) {
    range[i] = opArrayElement(site->op, names[i], 0);
    if (mlirShapedTypeIsDynamicSize(range[i]))
      range[i] = factInteger(&site->operands[operand++]);
  }
  setSlice(site, range[0], range[1], range[2]);
}

MlirValue emitCollapsedExtent(MlirOperation op, const MlirValue *operands, int dimension) {
  MlirAttribute group = mlirArrayAttrGetElement(opAttribute(op, "reassociation"), dimension);
  int first = (int)mlirIntegerAttrGetValueInt(mlirArrayAttrGetElement(group, 0));
  MlirValue extent = emitExtent(op, operands[0], first);
  for (int i = 1; i < mlirArrayAttrGetNumElements(group); ++i) {
    MlirValue factors[] = {extent, emitExtent(op, operands[0], first + i)};
    extent = emitBefore(op, "arith.muli", 2, factors, mlirValueGetType(extent), NULL);
  }
  return extent;
}

MlirValue emitPadExtent(MlirOperation op, const MlirValue *operands, int dimension) {
  MlirValue extent = emitExtent(op, operands[0], dimension);
  int next = 1;
  for (int side = 0; side < 2; ++side) {
    MlirAttribute list = opAttribute(op, side ? "static_high" : "static_low");
    for (int d = 0; d < mlirDenseArrayGetNumElements(list); ++d) {
      int64_t padding = mlirDenseI64ArrayGetElement(list, d);
      bool isDynamic = mlirShapedTypeIsDynamicSize(padding);
      if (d == dimension && padding)
        extent = emitSum(op, extent, isDynamic ? operands[next] : emitIndex(op, padding));
      next += isDynamic;
    }
  }
  return extent;
}
