// Insertion adds a piece to a piecewise tensor, so that pads and concatenations copy nothing.

#include "passes/eval/lazy/join.h"
#include "passes/eval/lazy/views.h"

/// A tensor of more pieces is computed before it takes another.
enum { MOST_PIECES = 64 };

/// This many pieces are never joined, so that a slice can still take one of them for free.
enum { PIECES_KEPT_APART = 8 };

static bool backgroundIsHidden(const PiecewiseTensor *piecewise) {
  const Piece *pieces = piecewise->pieces;
  int64_t covered = 0;
  for (ptrdiff_t i = 1; i < arrlen(pieces); ++i)
    covered = saturatingAdd(covered, productOf(pieces[i].program->extents, piecewise->frame.rank));
  if (covered != shapeElements(&piecewise->frame))
    return false;
  for (ptrdiff_t i = 1; i < arrlen(pieces); ++i)
    for (ptrdiff_t j = 1; j < i; ++j)
      if (piecesOverlap(&pieces[i], &pieces[j]))
        return false;
  return true;
}

/// The constant that every piece gives, or null.
static const Lane *commonConstant(const PiecewiseTensor *piecewise) {
  const Lane *first = &programResult(piecewise->pieces->program)->constant;
  for (ptrdiff_t i = 0; i < arrlen(piecewise->pieces); ++i) {
    const Instruction *result = programResult(piecewise->pieces[i].program);
    if (result->opcode != OP_CONSTANT || memcmp(&result->constant, first, sizeof(Lane)) != 0)
      return NULL;
  }
  return first;
}

/// A piecewise tensor with the elements and the shape of `value`, and room for another piece.
static Value *startPiecewise(Engine *engine, Value *value) {
  const PiecewiseTensor *piecewise = value->piecewise;
  if (piecewise && arrlen(piecewise->pieces) < MOST_PIECES &&
      shapesAreEqual(&piecewise->frame, &value->shape)) {
    Value elementsOnly = *value;
    elementsOnly.initialised = NULL;
    return valueReshape(&elementsOnly, &value->shape);
  }
  Program *background = valueAsProgram(engine, value);
  if (!background)
    return NULL;
  Value *result = valueOfSplat(&value->shape, value->size, (Lane){{0}});
  result->piecewise = allocate(1, sizeof(PiecewiseTensor));
  *result->piecewise = (PiecewiseTensor){.frame = value->shape, .hasBackground = true};
  arrput(result->piecewise->pieces, pieceOfProgram(background));
  return result;
}

/// The program of `part`, which does not read the memory that it may be written into.
static Program *programOfPart(Engine *engine, Value *part, const PiecewiseTensor *piecewise) {
  const Program *background = piecewise->pieces->program;
  const Buffer *target = programIsView(background) ? background->accesses->buffer : NULL;
  if (!part->program || !target || !target->isWritable || !programReads(part->program, target))
    return valueAsProgram(engine, part);
  Buffer *buffer = valueCopyToBuffer(engine, part);
  if (!buffer)
    return NULL;
  Value *copy = valueOfMemory(&part->shape, part->size, buffer, 0);
  Program *program = valueAsProgram(engine, copy);
  valueRelease(copy);
  bufferRelease(buffer);
  return program;
}

static Value *insertElements(Engine *engine, Value *value, Value *part, const Slice *slice) {
  Value *result = startPiecewise(engine, value);
  Piece piece = {.program = result ? programOfPart(engine, part, result->piecewise) : NULL};
  if (!valueIf(piece.program != NULL, result))
    return NULL;
  PiecewiseTensor *piecewise = result->piecewise;
  memcpy(piece.offsets, slice->offsets, sizeof piece.offsets);
  memcpy(piece.steps, slice->steps, sizeof piece.steps);
  while (arrlen(piecewise->pieces) > piecewise->hasBackground + PIECES_KEPT_APART &&
         joinPieces(&arrlast(piecewise->pieces), &piece)) {
    programRelease(piece.program);
    piece = arrpop(piecewise->pieces);
  }
  arrput(piecewise->pieces, piece);
  if (piecewise->hasBackground && backgroundIsHidden(piecewise)) {
    programRelease(piecewise->pieces->program);
    arrdel(piecewise->pieces, 0);
    piecewise->hasBackground = false;
  }
  const Lane *constant = commonConstant(piecewise);
  if (!constant)
    return result;
  Value *splat = valueOfSplat(&value->shape, value->size, *constant);
  valueRelease(result);
  return splat;
}

/// `slice` is inside `value`, has positive steps and has the shape of `part`.
static Value *insertInside(Engine *engine, Value *value, Value *part, const Slice *slice) {
  if (shapesAreEqual(&slice->shape, &value->shape))
    return valueRetain(part);
  Value *result = insertElements(engine, value, part, slice);
  if (!result || (!value->initialised && !part->initialised))
    return result;
  Value *outer = valueInitialisedMask(value), *inner = valueInitialisedMask(part);
  Value *initialised = insertElements(engine, outer, inner, slice);
  valueRelease(outer);
  valueRelease(inner);
  if (!valueIf(initialised != NULL, result))
    return NULL;
  if (valueIsSplat(initialised) && initialised->splat.bytes[0])
    valueRelease(initialised);
  else
    result->initialised = initialised;
  return result;
}

static Value *withPart(Engine *engine, Value *value, Value *part, const Slice *slice) {
  if (!shapeIsValid(engine, &slice->shape))
    return NULL;
  bool fits = shapeElements(&slice->shape) == shapeElements(&part->shape);
  if (fits && !shapeElements(&slice->shape))
    return valueRetain(value);

  // Where the slice runs backward, the part is reversed instead.
  Slice forward = *slice, order = sliceOfShape(&slice->shape);
  for (int d = 0; fits && d < value->shape.rank; ++d) {
    int64_t count = slice->shape.extents[d], first = slice->offsets[d];
    int64_t step = count > 1 ? slice->steps[d] : 1;
    fits = step && staysInside(first, &step, &count, 1, value->shape.extents[d]);
    forward.steps[d] = step;
    if (fits && step < 0) {
      forward.offsets[d] = first + step * (count - 1);
      forward.steps[d] = -step;
      order.offsets[d] = count - 1;
      order.steps[d] = -1;
    }
  }
  if (!fits) {
    engineFail(engine, REASON_OUT_OF_RANGE);
    return NULL;
  }
  Value *shaped = valueReshape(part, &slice->shape);
  Value *ordered = valueSlice(engine, shaped, &order);
  Value *result = ordered ? insertInside(engine, value, ordered, &forward) : NULL;
  valueRelease(ordered);
  valueRelease(shaped);
  return result;
}

bool valueInsert(Engine *engine, Value **whole, Value *part, const Slice *slice) {
  Value *result = part ? withPart(engine, *whole, part, slice) : NULL;
  valueRelease(*whole);
  return (*whole = result) != NULL;
}
