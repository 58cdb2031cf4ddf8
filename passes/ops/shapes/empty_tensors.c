#include "passes/ops/shapes/empty_tensors.h"

#include "passes/ops/emit.h"
#include "passes/ops/shapes/common.h"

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

MlirValue emitConcatExtent(MlirOperation op, const MlirValue *operands, int dimension) {
  MlirValue extent = emitExtent(op, operands[0], dimension);
  for (intptr_t i = 1; dimension == concatAxis(op) && i < mlirOperationGetNumOperands(op); ++i)
    extent = emitSum(op, extent, emitExtent(op, operands[i], dimension));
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
  // Only a pad gives elements without reading any. Its value is in its region, or in TOSA is
  // operand 2.
  if (!typeIsEmpty(type) && mlirOperationGetNumRegions(op))
    return emitGenerate(op, type, count, extents);
  if (!typeIsEmpty(type) && opHas(op, TRAIT_FRONT_END)) {
    MlirValue element[] = {operands[2], emitIndex(op, 0)};
    values[0] = emitBefore(op, "tensor.extract", 2, element, elementTypeOf(type), NULL);
    return emitBefore(op, "tensor.splat", 1 + count, values, type, NULL);
  }
  return emitBefore(op, "tensor.empty", count, extents, type, NULL);
}
