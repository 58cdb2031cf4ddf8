#include "passes/plan/rewrite/axes.h"

#include "passes/ops/roles.h"

void axesAppend(Axes *axes, int dimension, int64_t extent) {
  if (extent == 1)
    return;
  axes->dimensions[axes->count] = dimension;
  axes->extents[axes->count++] = extent;
}

Axes axesOfType(MlirType type) {
  Axes axes = {0};
  for (int d = 0; mlirTypeIsAShaped(type) && d < mlirShapedTypeGetRank(type); ++d)
    axesAppend(&axes, d, mlirShapedTypeGetDimSize(type, d));
  return axes;
}

Axes axesCompacted(const Axes *axes) {
  Axes compact = *axes;
  for (int i = 0; i < compact.count; ++i)
    compact.dimensions[i] = i;
  return compact;
}

int axesFind(const Axes *axes, int dimension) {
  for (int i = 0; i < axes->count; ++i)
    if (axes->dimensions[i] == dimension)
      return i;
  return -1;
}

int64_t axesElements(const Axes *axes) {
  int64_t elements = 1;
  for (int i = 0; i < axes->count; ++i)
    elements = saturatingMultiply(elements, axes->extents[i]);
  return elements;
}

bool axesHaveSameExtents(const Axes *a, const Axes *b) {
  return a->count == b->count &&
         memcmp(a->extents, b->extents, (size_t)a->count * sizeof(int64_t)) == 0;
}

bool axesAreEqual(const Axes *a, const Axes *b) {
  return axesHaveSameExtents(a, b) &&
         memcmp(a->dimensions, b->dimensions, (size_t)a->count * sizeof(int)) == 0;
}

MlirAffineMap mapOfAxes(MlirContext context, int numLoops, const Axes *axes) {
  MlirAffineExpr subscripts[PRERUN_MAX_RANK];
  for (int i = 0; i < axes->count; ++i)
    subscripts[i] = mlirAffineDimExprGet(context, axes->dimensions[i]);
  return mlirAffineMapGet(context, numLoops, 0, axes->count, subscripts);
}

bool axesIntoLoops(Axes *axes, MlirAffineMap map) {
  for (int i = 0; i < axes->count; ++i) {
    int loop = axes->dimensions[i] = loopOfSubscript(map, axes->dimensions[i]);
    if (loop < 0 || axesFind(axes, loop) < i)
      return false;
  }
  return true;
}

bool axesOutOfLoops(Axes *axes, MlirAffineMap map) {
  for (int i = 0; i < axes->count; ++i) {
    int d = (int)mlirAffineMapGetNumResults(map) - 1;
    while (d >= 0 && loopOfSubscript(map, d) != axes->dimensions[i])
      --d;
    if (d < 0)
      return false;
    axes->dimensions[i] = d;
  }
  return true;
}

static bool hasUnitStrides(MlirOperation slice) {
  MlirAttribute strides = opAttribute(slice, "static_strides");
  for (intptr_t d = 0; !mlirAttributeIsNull(strides) && d < mlirDenseArrayGetNumElements(strides);
       ++d)
    if (mlirDenseI64ArrayGetElement(strides, d) != 1)
      return false;
  return true;
}

static bool hasSupportedRank(MlirType type) {
  return !mlirTypeIsAShaped(type) ||
         (mlirTypeIsARankedTensor(type) && mlirShapedTypeGetRank(type) <= PRERUN_MAX_RANK);
}

static MlirValue copiedByLoops(const Structure *structure) {
  MlirValue element = yieldedValue(structure);
  int input = inputOfArgument(structure, element);
  if (!isElementwise(structure))
    return (MlirValue){NULL};
  return input < 0 ? element : mlirOperationGetOperand(structure->op, input);
}

MlirValue copiedValue(MlirOperation op) {
  MlirValue none = {NULL};
  if (mlirOperationIsNull(op) || mlirOperationGetNumResults(op) != 1 ||
      !mlirOperationGetNumOperands(op))
    return none;
  if (mlirOperationGetNumRegions(op)) {
    Structure structure;
    MlirBlock body = opBlock(op, 0);
    bool onlyYields = !mlirBlockIsNull(body) && opIsBodyYield(mlirBlockGetFirstOperation(body));
    return onlyYields && readStructure(op, &structure) ? copiedByLoops(&structure) : none;
  }
  MlirType from = operandType(op, 0), to = resultType(op, 0);
  CopyKind kind = copyKindOf(op);
  if (!kind || kind == COPY_OTHER || !hasSupportedRank(from) || !hasSupportedRank(to) ||
      !mlirTypeEqual(elementTypeOf(from), elementTypeOf(to)))
    return none;
  if (kind == COPY_SLICE &&
      (mlirShapedTypeGetRank(from) != mlirShapedTypeGetRank(to) || !hasUnitStrides(op)))
    return none;
  return mlirOperationGetOperand(op, 0);
}

/// Takes dimensions of `shape` below `*end` until they hold exactly `elements`.
static bool takeFromEnd(const Axes *shape, int *end, int64_t elements) {
  int64_t taken = 1;
  while (taken < elements && *end > 0 && shape->extents[*end - 1] > 0)
    taken = saturatingMultiply(taken, shape->extents[--*end]);
  return taken == elements && taken < INT64_MAX;
}

static bool throughReshape(Axes *axes, MlirType fromType, MlirType toType, CopyKind kind) {
  Axes from = axesOfType(fromType), to = axesOfType(toType);
  int numDynamic = 0, first = axesFind(&from, axes->dimensions[0]);
  for (int i = 0; i < from.count; ++i)
    numDynamic += from.extents[i] < 0;
  if (axesHaveSameExtents(&from, &to) && (kind == COPY_REGROUP || numDynamic <= 1)) {
    for (int i = 0; i < axes->count; ++i)
      axes->dimensions[i] = to.dimensions[axesFind(&from, axes->dimensions[i])];
    return true;
  }

  // Otherwise the axes must be neighbours, and end up as whole dimensions.
  for (int i = 0; i < axes->count; ++i)
    if (axesFind(&from, axes->dimensions[i]) != first + i)
      return false;
  int64_t stride = 1;
  for (int i = first + axes->count; i < from.count; ++i)
    stride = saturatingMultiply(stride, maxInt(from.extents[i], 0));
  int end = to.count;
  if (!takeFromEnd(&to, &end, stride))
    return false;
  int start = end;
  if (!takeFromEnd(&to, &start, axesElements(axes)))
    return false;
  for (axes->count = 0; start < end; ++start)
    axesAppend(axes, to.dimensions[start], to.extents[start]);
  return true;
}

bool axesThroughCopy(Axes *axes, MlirOperation op, Direction direction) {
  Structure structure;
  if (!axes->count)
    return true;
  bool isForward = direction == TO_RESULT;
  if (readStructure(op, &structure)) {
    int input = inputOfArgument(&structure, yieldedValue(&structure));
    return input >= 0 &&
           axesIntoLoops(axes, operandMap(&structure, isForward ? input : structure.numInputs)) &&
           axesOutOfLoops(axes, operandMap(&structure, isForward ? structure.numInputs : input));
  }
  MlirType from = isForward ? operandType(op, 0) : resultType(op, 0);
  MlirType to = isForward ? resultType(op, 0) : operandType(op, 0);
  CopyKind kind = copyKindOf(op);
  if (kind == COPY_RESHAPE || kind == COPY_REGROUP)
    return throughReshape(axes, from, to, kind);
  if (kind == COPY_PERMUTE) {
    MlirAttribute order = opAttribute(op, opRowOf(op)->permutation);
    Axes permutation = {.count = (int)mlirDenseArrayGetNumElements(order)};
    for (int d = 0; d < permutation.count; ++d)
      permutation.dimensions[d] = mlirDenseI32ArrayGetElement(order, d);
    MlirAffineMap map = mapOfAxes(mlirOperationGetContext(op), permutation.count, &permutation);
    return isForward ? axesOutOfLoops(axes, map) : axesIntoLoops(axes, map);
  }
  for (int i = 0; (kind == COPY_TILE || kind == COPY_SLICE) && i < axes->count; ++i)
    if (mlirShapedTypeGetDimSize(from, axes->dimensions[i]) != axes->extents[i] ||
        mlirShapedTypeGetDimSize(to, axes->dimensions[i]) != axes->extents[i])
      return false;
  return mlirTypeIsAShaped(to);
}
