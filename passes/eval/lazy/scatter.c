#include "passes/eval/lazy/scatter.h"

#include "passes/eval/lazy/views.h"

/// A value's elements in row-major order.
typedef struct {
  const char *data;
  int64_t stride;
} FlatElements;

static bool readElements(Engine *engine, Value *value, FlatElements *elements) {
  if (!valueIsSplat(value) && !valueMakeDense(engine, value))
    return false;
  *elements = valueIsSplat(value) ? (FlatElements){(const char *)value->splat.bytes, 0}
                                  : (FlatElements){programDenseData(value->program), value->size};
  return true;
}

static int64_t positionAt(FlatElements positions, int64_t i) {
  int64_t position;
  memcpy(&position, positions.data + i * positions.stride, sizeof position);
  return position;
}

bool requireDistinct(Engine *engine, Value *positions, int64_t count) {
  FlatElements at;
  int64_t numPositions = shapeElements(&positions->shape);
  if (!engineCharge(engine, numPositions, WEIGHT_SCALAR) || !readElements(engine, positions, &at))
    return false;
  Buffer *isTaken = engineAllocate(engine, count / 8 + 1);
  if (!isTaken)
    return false;
  unsigned char *bits = memset(isTaken->data, 0, (size_t)(count / 8 + 1));
  unsigned repeats = 0;
  for (int64_t i = 0; i < numPositions; ++i) {
    uint64_t position = (uint64_t)positionAt(at, i);
    repeats |= bits[position / 8] & 1U << position % 8;
    bits[position / 8] |= (unsigned char)(1U << position % 8);
  }
  bufferRelease(isTaken);
  return !repeats || engineFail(engine, REASON_POISON);
}

static inline __attribute__((always_inline)) void
scatterSized(char *to, FlatElements positions, FlatElements parts, int64_t count, int64_t size) {
  for (int64_t i = 0; i < count; ++i)
    memcpy(to + positionAt(positions, i) * size, parts.data + i * parts.stride, (size_t)size);
}

static Value *scatterElements(Engine *engine, Value *whole, Value *positions, Value *parts,
                              bool coversWhole) {
  FlatElements at, from;
  int64_t count = shapeElements(&positions->shape), run = shapeElements(&parts->shape) / count;
  int64_t size = run * whole->size;
  if (!engineCharge(engine, count, WEIGHT_SCALAR) || !engineAccepts(engine, count * run) ||
      !readElements(engine, positions, &at) || !readElements(engine, parts, &from))
    return NULL;
  Buffer *buffer =
      coversWhole ? engineAllocate(engine, count * size) : valueCopyToBuffer(engine, whole);
  if (!buffer)
    return NULL;
  from.stride *= run;
  // A constant size makes each copy one move.
  if (!from.stride && run > 1)
    for (int64_t i = 0; i < count; ++i)
      engine->kernels->copy[sizeClass(whole->size)](
          (Plane){buffer->data + positionAt(at, i) * size, 0, whole->size},
          (Plane){(char *)from.data, 0, 0}, 1, run);
  else if (size == 1)
    scatterSized(buffer->data, at, from, count, 1);
  else if (size == 2)
    scatterSized(buffer->data, at, from, count, 2);
  else if (size == 4)
    scatterSized(buffer->data, at, from, count, 4);
  else if (size == 8)
    scatterSized(buffer->data, at, from, count, 8);
  else
    scatterSized(buffer->data, at, from, count, size);
  Value *result = valueOfMemory(&whole->shape, whole->size, buffer, 0);
  bufferRelease(buffer);
  return result;
}

static bool areFew(const Value *positions, int64_t elements) {
  enum { MOST_POSITIONS = 16, ELEMENTS_PER_POSITION = 1 << 8 };
  return shapeElements(&positions->shape) <=
         minInt(MOST_POSITIONS, elements / ELEMENTS_PER_POSITION);
}

/// Inserts the runs one by one, which copies nothing else. A chain of such scatters is then linear.
static Value *insertRuns(Engine *engine, Value *whole, Value *positions, Value *parts) {
  FlatElements at;
  int64_t count = shapeElements(&positions->shape), run = shapeElements(&parts->shape) / count;
  if (!readElements(engine, positions, &at))
    return NULL;
  Value *result = valueReshape(whole, &(Shape){2, {shapeElements(&whole->shape) / run, run}});
  Value *runs = valueReshape(parts, &(Shape){2, {count, run}});
  Slice row = sliceOfShape(&(Shape){2, {1, run}});
  for (int64_t i = 0; result && i < count; ++i) {
    row.offsets[0] = i;
    Value *part = valueSlice(engine, runs, &row);
    row.offsets[0] = positionAt(at, i);
    valueInsert(engine, &result, part, &row);
    valueRelease(part);
  }
  valueRelease(runs);
  return reshapeAndRelease(result, &whole->shape);
}

Value *valueScatter(Engine *engine, Value *whole, Value *positions, Value *parts,
                    bool areDistinct) {
  if (areFew(positions, shapeElements(&whole->shape)))
    return insertRuns(engine, whole, positions, parts);
  bool coversWhole = areDistinct && shapeElements(&parts->shape) == shapeElements(&whole->shape);
  Value *result = scatterElements(engine, whole, positions, parts, coversWhole);
  if (!result || (!parts->initialised && (!whole->initialised || coversWhole)))
    return result;
  Value *outer = valueInitialisedMask(whole), *inner = valueInitialisedMask(parts);
  result->initialised = scatterElements(engine, outer, positions, inner, coversWhole);
  valueRelease(outer);
  valueRelease(inner);
  return valueIf(result->initialised != NULL, result);
}

Value *scatterDistinct(Engine *engine, Value *whole, Value *positions, Value *parts) {
  if (!positions)
    return NULL;
  int64_t run = shapeElements(&parts->shape) / shapeElements(&positions->shape);
  Value *result = requireDistinct(engine, positions, shapeElements(&whole->shape) / run)
                      ? valueScatter(engine, whole, positions, parts, true)
                      : NULL;
  valueRelease(positions);
  return result;
}
