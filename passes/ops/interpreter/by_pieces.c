#include "passes/ops/interpreter/by_pieces.h"

int findConcatenation(const Call *call) {
  enum { FEWEST_ELEMENTS = 1 << 16 };
  for (int i = 0; call->numResults == 1 && i < call->numOperands; ++i)
    if (valueIsConcatenation(call->operands[i]) &&
        shapeElements(&call->operands[i]->shape) >= FEWEST_ELEMENTS)
      return i;
  return -1;
}

/// The part of a tensor that a box of the loops reaches.
static Slice reachedBy(const Slice *box, int rank, const Following *following) {
  Slice slice = sliceOfShape(&(Shape){.rank = rank});
  for (int d = 0; d < rank; ++d) {
    slice.offsets[d] = box->offsets[following->loops[d]];
    slice.shape.extents[d] = box->shape.extents[following->loops[d]];
  }
  return slice;
}

static Value *runOnBox(const Call *whole, const Slice *box, const Following *following,
                       bool (*runWhole)(Call *)) {
  Value *result = NULL;
  Call call = *whole;
  call.operands = allocate((size_t)call.numOperands, sizeof(Value *));
  call.results = &result;
  call.mayDeferChecks = false;
  bool isSliced = true;
  for (int i = 0; isSliced && i < call.numOperands; ++i) {
    Slice slice = reachedBy(box, whole->operands[i]->shape.rank, &following[i]);
    isSliced = (call.operands[i] = valueSlice(call.engine, whole->operands[i], &slice)) != NULL;
  }
  if (isSliced && !runWhole(&call))
    releaseValues(&result, 1);
  releaseValues(call.operands, call.numOperands);
  free(call.operands);
  return result;
}

bool runByPieces(Call *call, int joined, const Shape *shape, const Following *following,
                 bool (*runWhole)(Call *)) {
  // Copied first, as running the op may compute the concatenation after all.
  Slice *boxes = NULL;
  const Piece *pieces = call->operands[joined]->piecewise->pieces;
  for (ptrdiff_t p = 0; p < arrlen(pieces); ++p) {
    Slice box = sliceOfShape(shape);
    for (int d = 0; d < shape->rank; ++d) {
      box.offsets[following[joined].loops[d]] = pieces[p].offsets[d];
      box.shape.extents[following[joined].loops[d]] = pieces[p].program->extents[d];
    }
    arrput(boxes, box);
  }
  Value *result = valueUninitialised(shape, elementOf(resultType(call->op, 0)).size);
  for (ptrdiff_t p = 0; result && p < arrlen(boxes); ++p) {
    Value *part = runOnBox(call, &boxes[p], following, runWhole);
    Slice place = reachedBy(&boxes[p], shape->rank, &following[call->numOperands]);
    Value *next = part ? valueInsert(call->engine, result, part, &place) : NULL;
    valueRelease(part);
    valueRelease(result);
    result = next;
  }
  arrfree(boxes);
  return setResult(call, result);
}
