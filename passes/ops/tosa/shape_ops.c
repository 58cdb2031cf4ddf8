// TOSA's arithmetic on shapes, which upstream does not lower, and the views that take a shape,
// whose lowering trips over open extents. A shape is held as the attribute of its tosa.const_shape.

#include "passes/ops/tosa/evaluation.h"
#include "passes/ops/tosa/extents.h"

/// Frees `extents`, an stb_ds array.
static bool setShape(Call *call, int64_t *extents) {
  int64_t rank = arrlen(extents);
  MlirType type = mlirRankedTensorTypeGet(1, &rank, mlirIndexTypeGet(call->engine->context),
                                          mlirAttributeGetNull());
  setResult(call, valueOfAttribute(mlirDenseElementsAttrInt64Get(type, rank, extents)));
  arrfree(extents);
  return true;
}

bool runOnExtents(Call *call) {
  const Value *first = call->operands[0], *last = call->operands[call->numOperands - 1];
  int64_t *extents = NULL;
  for (intptr_t i = 0; i < rankOf(first); ++i)
    if (!applyTosaShapeOp(call->op, extentOf(first, i), extentOf(last, i),
                          arraddnptr(extents, 1))) {
      arrfree(extents);
      return engineFail(call->engine, REASON_POISON);
    }
  return setShape(call, extents);
}

bool runConcatShape(Call *call) {
  int64_t *extents = NULL;
  for (int part = 0; part < call->numOperands; ++part)
    for (intptr_t i = 0; i < rankOf(call->operands[part]); ++i)
      arrput(extents, extentOf(call->operands[part], i));
  return setShape(call, extents);
}

bool runSliceShape(Call *call) {
  const Value *whole = call->operands[0];
  int64_t start = operandInteger(call, 1), size = operandInteger(call, 2), *extents = NULL;
  // The C API can read the rank of a shape type only as text.
  char *declared = typeToText(resultType(call->op, 0));
  bool fitsType = strtoll(strchr(declared, '<') + 1, NULL, 10) == size;
  free(declared);
  if (!fitsType || start < 0 || start + size > rankOf(whole))
    return engineFail(call->engine, REASON_OUT_OF_RANGE);
  for (int64_t i = start; i < start + size; ++i)
    arrput(extents, extentOf(whole, i));
  return setShape(call, extents);
}

bool runShapeOfDim(Call *call) {
  const Shape *shape = &call->operands[0]->shape;
  int64_t axis = mlirIntegerAttrGetValueInt(opAttribute(call->op, "axis")), *extents = NULL;
  if (axis < 0 || axis >= shape->rank)
    return engineFail(call->engine, REASON_OUT_OF_RANGE);
  arrput(extents, shape->extents[axis]);
  return setShape(call, extents);
}

/// An extent of -1 takes what the others leave.
bool runTosaReshape(Call *call) {
  if (rankOf(call->operands[1]) > PRERUN_MAX_RANK)
    return engineFail(call->engine, REASON_LIMIT);
  Shape shape = {.rank = (int)rankOf(call->operands[1])};
  int open = -1;
  for (int d = 0; d < shape.rank; ++d) {
    int64_t extent = extentOf(call->operands[1], d);
    if (extent == -1 && open < 0)
      open = d;
    shape.extents[d] = d == open ? 1 : extent;
  }
  if (!shapeIsValid(call->engine, &shape))
    return false;
  if (open >= 0 && !shapeElements(&shape))
    return engineFail(call->engine, REASON_OUT_OF_RANGE);
  if (open >= 0)
    shape.extents[open] = shapeElements(&call->operands[0]->shape) / shapeElements(&shape);
  return reshapeTo(call, &shape);
}

/// A size of -1 reaches to the end.
bool runTosaSlice(Call *call) {
  Slice slice = sliceOfShape(&call->operands[0]->shape);
  if (rankOf(call->operands[1]) != slice.shape.rank ||
      rankOf(call->operands[2]) != slice.shape.rank)
    return engineFail(call->engine, REASON_OUT_OF_RANGE);
  for (int d = 0; d < slice.shape.rank; ++d) {
    int64_t start = extentOf(call->operands[1], d), size = extentOf(call->operands[2], d);
    if (start < 0)
      return engineFail(call->engine, REASON_OUT_OF_RANGE);
    slice.offsets[d] = start;
    slice.shape.extents[d] = size == -1 ? slice.shape.extents[d] - start : size;
  }
  return setResult(call, valueSlice(call->engine, call->operands[0], &slice));
}
