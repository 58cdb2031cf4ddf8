#include "passes/eval/tiles/released_inputs.h"

#include "capi/core/input_pages.h"
#include "passes/eval/tiles/factor.h"

static void widen(MlirStringRef *span, const Box *box, const int64_t *strides) {
  for (int axis = 0; axis < box->rank; ++axis) {
    int64_t reach = strides[axis] * maxInt(box->extents[axis] - 1, 0);
    span->data += minInt(reach, 0);
    span->length += (size_t)llabs(reach);
  }
}

/// From the first byte that is read to the last.
static MlirStringRef spanOf(const Access *access, const Box *points, int size) {
  MlirStringRef span = {access->buffer->data + boxStartIn(points, access), (size_t)size};
  widen(&span, points, access->strides);
  if (access->factor)
    widen(&span, &factorOf(access)->depth, factorOf(access)->depthStrides);
  return span;
}

static void release(const Program *program, const Box *points, bool onlyOwn) {
  for (ptrdiff_t r = 0; r < arrlen(program->code); ++r) {
    const Instruction *instruction = &program->code[r];
    for (int i = 0; i < accessesOf(instruction->opcode); ++i) {
      const Access *access = &program->accesses[instruction->access + i];
      if (!access->buffer)
        continue;
      MlirStringRef span = instruction->opcode == OP_GATHER
                               ? bufferBytes(access->buffer)
                               : spanOf(access, points, instruction->size);
      if (!onlyOwn ||
          (instruction->opcode == OP_LOAD &&
           (int64_t)span.length == productOf(points->extents, points->rank) * instruction->size))
        releaseInputPages(span.data, span.length);
    }
  }
}

void releaseInputsOfBox(const Program *program, const Box *points) {
  release(program, points, false);
}

void releaseOwnInputsOfBox(const Program *program, const Box *points) {
  release(program, points, true);
}
