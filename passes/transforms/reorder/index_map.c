#include "passes/transforms/reorder/index_map.h"

#include "passes/ops/roles.h"

bool isStaticTensor(MlirType type) {
  return mlirTypeIsARankedTensor(type) && mlirShapedTypeGetRank(type) <= PRERUN_MAX_RANK &&
         mlirAttributeIsNull(mlirRankedTensorTypeGetEncoding(type)) && typeHasStaticShape(type) &&
         typeElementCount(type) > 0 && typeElementCount(type) < INT64_MAX;
}

IndexMap indexMapOfAxes(const Axes *axes) {
  IndexMap map = {.rank = axes->count};
  int64_t stride = 1;
  for (int i = axes->count - 1; i >= 0; stride *= axes->extents[i--]) {
    map.extents[i] = axes->extents[i];
    map.strides[i] = stride;
  }
  return map;
}

bool indexMapAppend(IndexMap *map, int64_t extent, int64_t stride) {
  if (extent == 1)
    return true;
  if (map->rank && map->strides[map->rank - 1] == saturatingMultiply(stride, extent))
    extent *= map->extents[--map->rank];
  if (map->rank == PRERUN_MAX_RANK)
    return false;
  map->extents[map->rank] = extent;
  map->strides[map->rank++] = stride;
  return true;
}

/// 0 for a dimension of extent 1, which is how an operand is broadcast.
static int64_t strideOf(MlirType type, intptr_t dimension) {
  int64_t stride = mlirShapedTypeGetDimSize(type, dimension) > 1;
  while (++dimension < mlirShapedTypeGetRank(type))
    stride *= mlirShapedTypeGetDimSize(type, dimension);
  return stride;
}

/// What a step of a loop adds to an index. With groups, the loop is cut into groups and members.
typedef struct {
  int64_t stride, groupSize, groupStride, memberStride;
} LoopSteps;

/// Takes a loop, a constant, and a loop's quotient or remainder by a constant.
static bool addSubscript(MlirAffineExpr subscript, int64_t stride, LoopSteps *loops,
                         IndexMap *map) {
  if (mlirAffineExprIsADim(subscript)) {
    loops[mlirAffineDimExprGetPosition(subscript)].stride += stride;
    return true;
  }
  if (mlirAffineExprIsAConstant(subscript)) {
    map->offset += mlirAffineConstantExprGetValue(subscript) * stride;
    return true;
  }
  bool isQuotient = mlirAffineExprIsAFloorDiv(subscript);
  if (!isQuotient && !mlirAffineExprIsAMod(subscript))
    return false;
  MlirAffineExpr counter = mlirAffineBinaryOpExprGetLHS(subscript);
  MlirAffineExpr divisor = mlirAffineBinaryOpExprGetRHS(subscript);
  if (!mlirAffineExprIsADim(counter) || !mlirAffineExprIsAConstant(divisor))
    return false;
  LoopSteps *loop = &loops[mlirAffineDimExprGetPosition(counter)];
  int64_t size = mlirAffineConstantExprGetValue(divisor);
  if (size <= 0 || (loop->groupSize && loop->groupSize != size))
    return false;
  loop->groupSize = size;
  *(isQuotient ? &loop->groupStride : &loop->memberStride) += stride;
  return true;
}

static bool readStructuredMap(const Structure *structure, int operand, IndexMap *map) {
  LoopSteps loops[PRERUN_MAX_RANK] = {0};
  MlirAffineMap from = operandMap(structure, operand);
  MlirAffineMap to = operandMap(structure, structure->numInputs);
  for (int d = 0; d < mlirAffineMapGetNumResults(from); ++d)
    if (!addSubscript(mlirAffineMapGetResult(from, d),
                      strideOf(operandType(structure->op, operand), d), loops, map))
      return false;
  for (int d = 0; d < mlirAffineMapGetNumResults(to); ++d) {
    int64_t extent = mlirShapedTypeGetDimSize(resultType(structure->op, 0), d);
    if (extent == 1)
      continue;
    const LoopSteps *loop = &loops[loopOfSubscript(to, d)];
    int64_t size = loop->groupSize ? loop->groupSize : extent;
    if (extent % size ||
        !indexMapAppend(map, extent / size, loop->stride * size + loop->groupStride) ||
        !indexMapAppend(map, size, loop->stride + loop->memberStride))
      return false;
  }
  return true;
}

/// A front end gives its offsets as one operand. Others list them, with sizes and steps.
static bool readSliceMap(MlirOperation op, IndexMap *map) {
  MlirType source = operandType(op, 0);
  bool isListed = !opIsFrontEnd(op);
  MlirAttribute starts = mlirAttributeGetNull();
  if (!isListed) {
    MlirOperation constant = definingOp(mlirOperationGetOperand(op, 1));
    starts = opIsConstant(constant) ? opConstantValue(constant) : starts;
    if (mlirAttributeIsNull(starts) || !mlirAttributeIsADenseIntElements(starts))
      return false;
  }
  intptr_t next = 1;
  for (intptr_t d = 0; d < mlirShapedTypeGetRank(source); ++d) {
    int64_t start = isListed ? opArrayElement(op, "static_offsets", d)
                             : mlirDenseElementsAttrGetInt64Value(starts, d);
    int64_t step = isListed ? opArrayElement(op, "static_strides", d) : 1;
    int64_t size = isListed ? opArrayElement(op, "static_sizes", d)
                            : mlirShapedTypeGetDimSize(resultType(op, 0), d);
    if (isListed && mlirShapedTypeIsDynamicStrideOrOffset(start) &&
        !readLiteralInteger(mlirOperationGetOperand(op, next++), &start))
      return false;
    if (start < 0 || step <= 0 || size <= 0 ||
        saturatingAdd(start, saturatingMultiply(size - 1, step)) >=
            mlirShapedTypeGetDimSize(source, d) ||
        !indexMapAppend(map, size, saturatingMultiply(step, strideOf(source, d))))
      return false;
    map->offset += start * strideOf(source, d);
  }
  return true;
}

bool readIndexMap(MlirOperation op, int operand, IndexMap *map) {
  *map = (IndexMap){0};
  Structure structure;
  if (readStructure(op, &structure))
    return isElementwise(&structure) && readStructuredMap(&structure, operand, map);
  MlirType from = operandType(op, operand), to = resultType(op, 0);
  CopyKind kind = opRowOf(op)->copy;
  if (kind == COPY_SLICE)
    return readSliceMap(op, map);
  if (kind == COPY_RESHAPE || kind == COPY_REGROUP)
    return indexMapAppend(map, typeElementCount(to), 1);
  if (kind == COPY_OTHER || mlirShapedTypeGetRank(from) != mlirShapedTypeGetRank(to))
    return false;
  // What is left permutes, or repeats dimensions as a tile or a broadcast does.
  for (intptr_t d = 0; d < mlirShapedTypeGetRank(to); ++d) {
    intptr_t own = kind == COPY_PERMUTE
                       ? mlirDenseI32ArrayGetElement(opAttribute(op, opRowOf(op)->permutation), d)
                       : d;
    int64_t extent = mlirShapedTypeGetDimSize(to, d), part = mlirShapedTypeGetDimSize(from, own);
    if (extent % part || !indexMapAppend(map, extent / part, 0) ||
        !indexMapAppend(map, part, strideOf(from, own)))
      return false;
  }
  return true;
}

unsigned indexMapVaryingAxes(const IndexMap *map) {
  unsigned axes = 0;
  for (int i = 0; i < map->rank; ++i)
    axes |= map->strides[i] ? 1U << i : 0;
  return axes;
}

bool indexMapCompose(const IndexMap *first, const IndexMap *second, IndexMap *both, AxisCut *cut) {
  *both = *first;
  both->offset = second->offset;
  // Each axis of `first` must stay within one dimension of `second`, where a step is `unit`.
  int64_t unit = 1;
  for (int64_t d = second->rank - 1; d >= 0; unit *= second->extents[d--]) {
    int64_t extent = second->extents[d], last = first->offset / unit % extent;
    both->offset += last * second->strides[d];
    for (int i = 0; i < first->rank; ++i) {
      int64_t step = first->strides[i] / unit;
      if (!step || step >= extent)
        continue;
      if (first->strides[i] % unit)
        return false;
      if (step * (first->extents[i] - 1) >= extent) {
        if (extent % step == 0 && first->extents[i] % (extent / step) == 0)
          *cut = (AxisCut){i, extent / step};
        return false;
      }
      last += step * (first->extents[i] - 1);
      both->strides[i] = step * second->strides[d];
    }
    if (last >= extent)
      return false;
  }
  return true;
}

bool indexMapAsWindow(const IndexMap *map, int64_t elements, SliceWindow *window) {
  *window = (SliceWindow){0};
  int64_t strides[PRERUN_MAX_RANK] = {0};
  for (int i = 0; i < map->rank; ++i) {
    if (!map->strides[i])
      continue;
    int place = 0;
    for (int other = 0; other < map->rank; ++other)
      place += map->strides[other] > map->strides[i];
    window->permutation[window->numAxes++] = place;
    window->sizes[place] = map->extents[i];
    strides[place] = map->strides[i];
  }
  window->rank = window->numAxes;
  if (!window->rank || strides[window->rank - 1] > 1) {
    if (window->rank == PRERUN_MAX_RANK)
      return false;
    window->sizes[window->rank] = 1;
    strides[window->rank++] = 1;
  }
  for (int d = 0; d < window->rank; elements = strides[d++]) {
    if (!strides[d] || elements % strides[d])
      return false;
    window->shape[d] = elements / strides[d];
    window->offsets[d] = map->offset % elements / strides[d];
    if (window->offsets[d] + window->sizes[d] > window->shape[d])
      return false;
  }
  return true;
}
