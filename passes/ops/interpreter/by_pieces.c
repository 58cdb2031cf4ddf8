#include "passes/ops/interpreter/by_pieces.h"

#include "mlir-c/AffineExpr.h"

int findConcatenation(const Call *call) {
  enum { FEWEST_ELEMENTS = 1 << 16 };
  for (int i = 0; call->numResults == 1 && i < call->numOperands; ++i)
    if (valueIsConcatenation(call->operands[i]) &&
        shapeElements(&call->operands[i]->shape) >= FEWEST_ELEMENTS)
      return i;
  return -1;
}

/// The loop that dimension `d` of operand `i` follows.
static intptr_t loopOf(const LoopOperand *maps, int i, int d) {
  return maps ? mlirAffineDimExprGetPosition(mlirAffineMapGetResult(maps[i].map, d)) : d;
}

/// The part of a tensor that a box of the loops reaches.
static Slice reachedBy(const Slice *box, int rank, const LoopOperand *maps, int i) {
  Slice slice = sliceOfShape(&(Shape){.rank = rank});
  for (int d = 0; d < rank; ++d) {
    slice.offsets[d] = box->offsets[loopOf(maps, i, d)];
    slice.shape.extents[d] = box->shape.extents[loopOf(maps, i, d)];
  }
  return slice;
}

static Value *runOnBox(const Call *whole, const Slice *box, const LoopOperand *maps,
                       Runner *runWhole) {
  Call call = beginCall(whole->evaluator, whole->op);
  bool isSliced = true;
  for (int i = 0; isSliced && i < call.numOperands; ++i) {
    Slice slice = reachedBy(box, whole->operands[i]->shape.rank, maps, i);
    isSliced = (call.operands[i] = valueSlice(call.engine, whole->operands[i], &slice)) != NULL;
  }
  Value *result = isSliced && runWhole(&call) ? valueRetain(call.results[0]) : NULL;
  endCall(&call);
  return result;
}

bool runByPieces(Call *call, int joined, const Shape *shape, const LoopOperand *maps,
                 Runner *runWhole) {
  // Copied first, as running the op may compute the concatenation after all.
  Slice *boxes = NULL;
  const Piece *pieces = call->operands[joined]->piecewise->pieces;
  for (ptrdiff_t p = 0; p < arrlen(pieces); ++p) {
    Slice box = sliceOfShape(shape);
    for (int d = 0; d < shape->rank; ++d) {
      box.offsets[loopOf(maps, joined, d)] = pieces[p].offsets[d];
      box.shape.extents[loopOf(maps, joined, d)] = pieces[p].program->extents[d];
    }
    arrput(boxes, box);
  }
  Value *result = valueUninitialised(shape, resultElement(call).size);
  for (ptrdiff_t p = 0; result && p < arrlen(boxes); ++p) {
    Value *part = runOnBox(call, &boxes[p], maps, runWhole);
    Slice place = reachedBy(&boxes[p], shape->rank, maps, call->numOperands - 1);
    valueInsert(call->engine, &result, part, &place);
    valueRelease(part);
  }
  arrfree(boxes);
  return setResult(call, result);
}
