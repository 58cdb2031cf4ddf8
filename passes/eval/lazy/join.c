#include "passes/eval/lazy/join.h"

/// The axis along which `second` starts just after `first`, or -1 if they do not form one box.
static int findCommonFace(const Piece *first, const Piece *second) {
  const int64_t *extents = first->program->extents;
  int found = -1;
  for (int axis = 0; axis < first->program->rank; ++axis) {
    int64_t distance = second->offsets[axis] - first->offsets[axis];
    bool fits = distance ? found < 0 && distance == extents[axis] * first->steps[axis]
                         : second->program->extents[axis] == extents[axis];
    if (!fits || first->steps[axis] != second->steps[axis])
      return -1;
    found = distance ? axis : found;
  }
  return found;
}

/// A product is laid out for the axes that it has, so it cannot take another.
static bool haveSameCode(const Program *a, const Program *b) {
  bool isSame = arrlen(a->code) == arrlen(b->code);
  for (ptrdiff_t r = 0; isSame && r < arrlen(a->code); ++r) {
    const Instruction *x = &a->code[r], *y = &b->code[r];
    isSame = x->opcode != OP_DOT && x->opcode == y->opcode && x->size == y->size &&
             x->parameter == y->parameter &&
             memcmp(x->operands, y->operands, sizeof x->operands) == 0 &&
             memcmp(&x->constant, &y->constant, sizeof x->constant) == 0;
  }
  return isSame;
}

/// The stride that takes access `i` of `a` on to that of `b`. Along an axis of extent 1, an access
/// has none of its own.
static int64_t strideAlong(const Program *a, const Program *b, ptrdiff_t i, int axis) {
  return a->extents[axis] > 1
             ? a->accesses[i].strides[axis]
             : wrappingMultiplyAdd(b->accesses[i].offset, a->accesses[i].offset, -1);
}

static bool accessesContinue(const Program *a, const Program *b, int axis) {
  bool continues = true;
  for (ptrdiff_t i = 0; continues && i < arrlen(a->accesses); ++i) {
    const Access *x = &a->accesses[i], *y = &b->accesses[i];
    int64_t stride = strideAlong(a, b, i, axis);
    continues = x->buffer == y->buffer &&
                y->offset == wrappingMultiplyAdd(x->offset, stride, a->extents[axis]);
    for (int other = 0; other < a->rank; ++other)
      continues &= b->extents[other] == 1 ||
                   y->strides[other] == (other == axis ? stride : x->strides[other]);
  }
  return continues;
}

bool joinPieces(Piece *first, const Piece *second) {
  Program *a = first->program;
  const Program *b = second->program;
  int axis = findCommonFace(first, second);
  if (axis < 0 || !haveSameCode(a, b) || !accessesContinue(a, b, axis))
    return false;
  Program *joined = programCreate(a->rank, a->extents);
  joined->extents[axis] += b->extents[axis];
  for (ptrdiff_t r = 0; r < arrlen(a->code); ++r) {
    Instruction instruction = a->code[r];
    Access access = {0};
    if (accessesOf(instruction.opcode)) {
      access = a->accesses[instruction.access];
      access.strides[axis] = strideAlong(a, b, instruction.access, axis);
    }
    programAppend(joined, instruction, &access);
  }
  programRelease(a);
  first->program = joined;
  return true;
}
