#include "passes/ops/tosa/scatter.h"

#include "passes/eval/lazy/scatter.h"

/// The operands are [N, K, C] values, [N, W] indices into K, and the [N, W, C] rows to write.
bool runTosaScatter(Call *call) {
  Value *whole = call->operands[0], *indices = call->operands[1], *rows = call->operands[2];
  Shape batch = rows->shape, targets = whole->shape;
  batch.rank = targets.rank = 2;
  if (whole->shape.rank != 3 || rows->shape.rank != 3 || !shapesAreEqual(&batch, &indices->shape) ||
      batch.extents[0] != targets.extents[0] || batch.extents[2] != targets.extents[2])
    return engineFail(call->engine, REASON_OUT_OF_RANGE);
  if (!shapeElements(&rows->shape))
    return setResult(call, valueRetain(whole));
  if (!valueRequireInitialised(call->engine, indices))
    return false;
  Nest nest;
  Register position = nestLoadWhole(&nest, call->engine, indices, true);
  if (position != NO_REGISTER) {
    Register row = emitSigned64(&nest.builder, position, operandElement(call, 1));
    position = emitPosition(&nest.builder, &targets, (Register[]){nestIndex(&nest, 0), row});
  }
  return setResult(call,
                   scatterDistinct(call->engine, whole, nestFinishOne(&nest, position), rows));
}
