#include "passes/ops/shapes/empty_tensors.h"

#include "capi/bridge/queries.h"
#include "passes/ops/emit.h"

void dropEmptyOperands(MlirOperation op) {
  intptr_t count = mlirOperationGetNumOperands(op);
  bool *drop = allocate((size_t)count, sizeof *drop);
  bool dropsAny = false;
  for (intptr_t i = 0; i < count; ++i) {
    drop[i] = typeIsEmpty(operandType(op, i));
    dropsAny |= drop[i];
  }
  if (dropsAny)
    bridgeOpEraseOperands(op, drop);
  free(drop);
}

static MlirValue emitSum(MlirOperation anchor, MlirValue a, MlirValue b) {
  return emitBefore(anchor, "arith.addi", 2, (MlirValue[]){a, b}, mlirValueGetType(a), NULL);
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

MlirValue emitConcatExtent(MlirOperation op, const MlirValue *operands, int dimension) {
  MlirValue extent = emitExtent(op, operands[0], dimension);
  for (intptr_t i = 1; dimension == concatAxis(op) && i < mlirOperationGetNumOperands(op); ++i)
    extent = emitSum(op, extent, emitExtent(op, operands[i], dimension));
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

MlirValue emitTosaPadExtent(MlirOperation op, const MlirValue *operands, int dimension) {
  MlirAttribute value = bridgeOpGetConstantValue(definingOp(operands[1]));
  Fact fact = factOfConstant(mlirValueGetType(operands[1]), value);
  Integers padding;
  factIntegers(&fact, &padding);
  MlirValue extent = emitExtent(op, operands[0], dimension);
  for (int side = 0; side < 2; ++side)
    extent = emitSum(op, extent, emitIndex(op, padding.items[2 * dimension + side]));
  return extent;
}

/// Sets the dynamic extents of `type`, and returns how many there are.
static int emitDynamicExtents(MlirOperation op, const ShapeRule *rule, const MlirValue *operands,
                              MlirType type, MlirValue *extents) {
  PartialShape shape = tensorShape(type);
  int count = 0;
  if (rule->sizes) {
    int first, dimensions[MAX_SHAPE_RANK];
    int numSizes = findSizeOperands(op, rule->sizes, resultType(op, 0), &first, dimensions);
    for (int i = 0; i < numSizes; ++i)
      if (shape.extents[dimensions[i]] == UNKNOWN)
        extents[count++] = operands[first + i];
  } else {
    for (int d = 0; d < shape.rank; ++d)
      if (shape.extents[d] == UNKNOWN)
        extents[count++] = rule->emitResultExtent(op, operands, d);
  }
  return count;
}

/// Takes the region of the tensor.pad.
static MlirValue emitGenerate(MlirOperation pad, MlirType type, int count,
                              const MlirValue *extents) {
  MlirOperationState state =
      mlirOperationStateGet(ref("tensor.generate"), mlirOperationGetLocation(pad));
  MlirRegion region = mlirRegionCreate();
  mlirRegionTakeBody(region, mlirOperationGetRegion(pad, 0));
  mlirOperationStateAddOperands(&state, count, extents);
  mlirOperationStateAddResults(&state, 1, &type);
  mlirOperationStateAddOwnedRegions(&state, 1, &region);
  return mlirOperationGetResult(insertBefore(pad, mlirOperationCreate(&state)), 0);
}

MlirValue emitReplacement(MlirOperation op, const ShapeRule *rule, const MlirValue *operands,
                          MlirType type) {
  // A tensor.splat takes its value and then its extents.
  MlirValue values[1 + MAX_SHAPE_RANK], *extents = values + 1;
  int count = typeIsDynamic(type) ? emitDynamicExtents(op, rule, operands, type, extents) : 0;
  if (!typeIsEmpty(type) && opIs(op, "tensor.pad"))
    return emitGenerate(op, type, count, extents);
  if (!typeIsEmpty(type) && opIs(op, "tosa.pad")) {
    MlirValue element[] = {operands[2], emitIndex(op, 0)};
    values[0] = emitBefore(op, "tensor.extract", 2, element, elementTypeOf(type), NULL);
    return emitBefore(op, "tensor.splat", 1 + count, values, type, NULL);
  }
  return emitBefore(op, "tensor.empty", count, extents, type, NULL);
}
