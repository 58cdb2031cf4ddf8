// The evaluator's values. A tensor stays a recipe, a program over its inputs' memory, until it is
// stored or an op needs its elements.

#ifndef PRERUN_EVAL_LAZY_VALUE_H
#define PRERUN_EVAL_LAZY_VALUE_H

#include "passes/eval/tiles/materialise.h"
#include "prerun-c/Tensor.h"

typedef struct {
  int rank;
  int64_t extents[PRERUN_MAX_RANK];
} Shape;

static inline int64_t shapeElements(const Shape *shape) {
  return productOf(shape->extents, shape->rank);
}

static inline bool shapesAreEqual(const Shape *a, const Shape *b) {
  return a->rank == b->rank &&
         memcmp(a->extents, b->extents, (size_t)a->rank * sizeof(int64_t)) == 0;
}

/// Fails for a negative extent or more bytes than 64 bits count.
bool shapeIsValid(Engine *engine, const Shape *shape);

/// Pieces that together cover `frame`, such as the parts of a concatenation.
typedef struct {
  Shape frame;
  /// An stb_ds array, which retains the programs. The first piece may lie under the others.
  Piece *pieces;
  bool hasBackground;
} PiecewiseTensor;

/// Whether the boxes that hold them do.
bool piecesOverlap(const Piece *a, const Piece *b);

/// Reference-counted from one thread. Its elements never change, though their form may. A scalar
/// has rank 0. Without a program, a piecewise tensor or an attribute, it is a splat.
typedef struct Value {
  int references;
  /// Bytes of an element.
  int size;
  Shape shape;
  Lane splat;
  /// These two give the elements in row-major order, but on axes of their own, so that a reshape
  /// changes only `shape`.
  Program *program;
  PiecewiseTensor *piecewise;
  /// For a type that is neither tensor nor scalar.
  MlirAttribute attribute;
  /// Null if every element is initialised. Otherwise, bytes that are 1 where one is.
  struct Value *initialised;
  /// What the ops that have read it will spend on computing it, in elements.
  int64_t pointsRead;
} Value;

/// Functions that return a Value give the caller a reference, or null on failure. They do not take
/// over their arguments.
Value *valueOfSplat(const Shape *shape, int size, Lane lane);
Value *valueOfInteger(int size, int64_t integer);
Value *valueOfAttribute(MlirAttribute attribute);
Value *valueUninitialised(const Shape *shape, int size);

/// Bytes that are 1 where an element of `value` is initialised.
Value *valueInitialisedMask(const Value *value);

/// Dense row-major memory that starts `offset` bytes into `buffer`.
Value *valueOfMemory(const Shape *shape, int size, Buffer *buffer, int64_t offset);

/// `tensor` is row-major or a splat, and lies in `owner`.
Value *valueOfTensor(const PrerunTensor *tensor, Buffer *owner);

/// Takes over `program`, which is not shared and has no axis of extent 1. Its requirements
/// are checked only when it is computed.
Value *valueOfProgram(Engine *engine, const Shape *shape, Program *program);

/// The same elements in another shape.
Value *valueReshape(const Value *value, const Shape *shape);

/// The same, but it takes over `value`. Null if that is null.
Value *reshapeAndRelease(Value *value, const Shape *shape);

Value *valueRetain(Value *value);
void valueRelease(Value *value);

/// `value` if the work on it succeeded. Otherwise it is released, and the result is null.
static inline Value *valueIf(bool succeeded, Value *value) {
  valueRelease(succeeded ? NULL : value);
  return succeeded ? value : NULL;
}

static inline bool valueIsSplat(const Value *value) { return !value->program && !value->piecewise; }

/// Counts a reader of all of it ahead of time, so that a costly recipe is computed for the first.
static inline void valueExpectReader(Value *value) {
  value->pointsRead = saturatingAdd(value->pointsRead, shapeElements(&value->shape));
}

/// A splat's element as an integer, sign-extended from `bits`.
int64_t valueInteger(const Value *value, int bits);

/// Turns a recipe into a splat or a view of memory. What a program merely repeats is computed once.
bool valueCompute(Engine *engine, Value *value);

/// Turns a value that is not a splat into a view of dense row-major memory.
bool valueMakeDense(Engine *engine, Value *value);

/// New memory with the elements in row-major order.
Buffer *valueCopyToBuffer(Engine *engine, const Value *value);

/// A job that materialises a value that is not a splat. `*single` must live as long as the job.
MaterialiseJob valueMaterialiseJob(const Value *value, Piece *single);

static inline int64_t valueBytes(const Value *value) {
  return shapeElements(&value->shape) * value->size;
}

#endif // PRERUN_EVAL_LAZY_VALUE_H
