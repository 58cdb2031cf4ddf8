// The tensor dialect's ops that make, reshape, cut and join tensors.

#include "passes/ops/tensor/evaluation.h"

bool runEmpty(Call *call) {
  Shape shape;
  return resultShape(call, 0, &shape) &&
         setResult(call, valueUninitialised(&shape, resultElement(call).size));
}

bool runSplat(Call *call) {
  Shape shape;
  return resultShape(call, 1, &shape) &&
         setResult(call, valueOfSplat(&shape, resultElement(call).size, call->operands[0]->splat));
}

bool runFromElements(Call *call) {
  Shape shape;
  int64_t size = resultElement(call).size;
  Buffer *buffer =
      resultShape(call, 0, &shape) ? engineAllocate(call->engine, call->numOperands * size) : NULL;
  if (!buffer)
    return false;
  for (int i = 0; i < call->numOperands; ++i)
    memcpy(buffer->data + i * size, call->operands[i]->splat.bytes, (size_t)size);
  setResult(call, valueOfMemory(&shape, (int)size, buffer, 0));
  bufferRelease(buffer);
  return true;
}

Status compileFromElements(BodyOp *op) {
  op->results[0] = definedScalar(useScalar(op->builder, op->operands[0]));
  return STATUS_OK;
}

bool runGenerate(Call *call) {
  Shape shape;
  return resultShape(call, 0, &shape) && setResult(call, generateTensor(call, &shape));
}

bool runCast(Call *call) { return setResult(call, valueRetain(call->operands[0])); }

bool runCollapse(Call *call) {
  MlirAttribute groups = opAttribute(call->op, "reassociation");
  Shape shape = {.rank = (int)mlirArrayAttrGetNumElements(groups)};
  const int64_t *extents = call->operands[0]->shape.extents;
  for (int d = 0; d < shape.rank; ++d) {
    int count = (int)mlirArrayAttrGetNumElements(mlirArrayAttrGetElement(groups, d));
    shape.extents[d] = productOf(extents, count);
    extents += count;
  }
  return reshapeTo(call, &shape);
}

bool runExpand(Call *call) {
  Shape shape;
  int next = 1;
  shape.rank = readMixedList(call, "static_output_shape", &next, shape.extents);
  return shape.rank >= 0 && reshapeTo(call, &shape);
}

bool runReshape(Call *call) {
  Value *extents = call->operands[1];
  if (extents->shape.extents[0] > PRERUN_MAX_RANK)
    return engineFail(call->engine, REASON_LIMIT);
  Shape shape = {.rank = (int)extents->shape.extents[0]};
  for (int d = 0; d < shape.rank; ++d) {
    Value *extent = valueElement(call->engine, extents, (int64_t[]){d});
    if (!extent)
      return false;
    shape.extents[d] = valueInteger(extent, elementOf(operandType(call->op, 1)).bits);
    valueRelease(extent);
  }
  return reshapeTo(call, &shape);
}

/// The shape of operand 0: its value's, or else what its type says.
static bool operandShape(Call *call, Shape *shape) {
  if (!call->operands[0])
    return shapeOfType(call->engine, operandType(call->op, 0), shape);
  *shape = call->operands[0]->shape;
  return true;
}

bool runDim(Call *call) {
  Shape shape;
  if (!operandShape(call, &shape) || !valueRequireInitialised(call->engine, call->operands[1]))
    return false;
  int64_t d = operandInteger(call, 1);
  if (d < 0 || d >= shape.rank || shape.extents[d] < 0)
    return engineFail(call->engine, REASON_OUT_OF_RANGE);
  return setResult(call, valueOfInteger(sizeof(int64_t), shape.extents[d]));
}

bool runRank(Call *call) {
  Shape shape;
  return operandShape(call, &shape) && setResult(call, valueOfInteger(sizeof(int64_t), shape.rank));
}

/// Drops extents of 1 from `shape` until it fits the rank-reduced `type`.
static void dropUnitExtents(Shape *shape, MlirType type, const Call *call) {
  MlirAttribute declared = opAttribute(call->op, "static_sizes");
  int rank = (int)mlirShapedTypeGetRank(type), kept = 0;
  for (int d = 0; d < shape->rank; ++d) {
    bool mayDrop = mlirDenseI64ArrayGetElement(declared, d) == 1 && shape->rank - d > rank - kept;
    if (kept < rank && !(mayDrop && mlirShapedTypeGetDimSize(type, kept) != 1))
      shape->extents[kept++] = shape->extents[d];
  }
  shape->rank = rank;
}

bool runExtractSlice(Call *call) {
  Slice slice;
  if (!readSlice(call, 1, &slice))
    return false;
  Value *part = valueSlice(call->engine, call->operands[0], &slice);
  dropUnitExtents(&slice.shape, resultType(call->op, 0), call);
  return setResult(call, reshapeAndRelease(part, &slice.shape));
}

bool runInsertSlice(Call *call) {
  Slice slice;
  return readSlice(call, 2, &slice) && setResult(call, valueRetain(call->operands[1])) &&
         valueInsert(call->engine, call->results, call->operands[0], &slice);
}

bool runConcat(Call *call) {
  int64_t axis = mlirIntegerAttrGetValueInt(opAttribute(call->op, "dim"));
  Shape shape = call->operands[0]->shape;
  for (int i = 1; i < call->numOperands; ++i) {
    Shape next = call->operands[i]->shape;
    next.extents[axis] = shape.extents[axis] =
        saturatingAdd(shape.extents[axis], next.extents[axis]);
    if (!shapesAreEqual(&next, &shape))
      return engineFail(call->engine, REASON_OUT_OF_RANGE);
  }
  if (!shapeIsValid(call->engine, &shape))
    return false;
  Value *joined = valueUninitialised(&shape, resultElement(call).size);
  int64_t offset = 0;
  for (int i = 0; joined && i < call->numOperands; ++i) {
    Slice slice = sliceOfShape(&call->operands[i]->shape);
    slice.offsets[axis] = offset;
    offset += slice.shape.extents[axis];
    valueInsert(call->engine, &joined, call->operands[i], &slice);
  }
  return setResult(call, joined);
}

bool runPad(Call *call) {
  Value *source = call->operands[0];
  Slice inner = sliceOfShape(&source->shape);
  Shape shape = source->shape;
  int64_t high[PRERUN_MAX_RANK];
  int next = 1;
  readMixedList(call, "static_low", &next, inner.offsets);
  readMixedList(call, "static_high", &next, high);
  for (int d = 0; d < shape.rank; ++d) {
    if (inner.offsets[d] < 0 || high[d] < 0)
      return engineFail(call->engine, REASON_OUT_OF_RANGE);
    shape.extents[d] = saturatingAdd(shape.extents[d], saturatingAdd(inner.offsets[d], high[d]));
  }
  return shapeIsValid(call->engine, &shape) && setResult(call, generateTensor(call, &shape)) &&
         valueInsert(call->engine, call->results, source, &inner);
}
