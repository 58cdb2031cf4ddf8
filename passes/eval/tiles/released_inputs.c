#include "passes/eval/tiles/released_inputs.h"

#include "capi/core/input_pages.h"

/// From the first byte that is read to the last.
static MlirStringRef spanOf(const Access *access, const Box *points, int size) {
  int64_t start = boxStartIn(points, access), length = size;
  for (int axis = 0; axis <= points->rank; ++axis) {
    int64_t reach = axis < points->rank ? access->strides[axis] * (points->extents[axis] - 1)
                                        : access->depthStride * maxInt(access->depth - 1, 0);
    start += minInt(reach, 0);
    length += llabs(reach);
  }
  return mlirStringRefCreate(access->buffer->data + start, (size_t)length);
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
