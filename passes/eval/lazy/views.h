// The ops that only rearrange elements. Each carries along which elements are initialised.

#ifndef PRERUN_EVAL_LAZY_VIEWS_H
#define PRERUN_EVAL_LAZY_VIEWS_H

#include "passes/eval/lazy/nest.h"

/// A strided box inside a tensor of the same rank.
typedef struct {
  Shape shape;
  int64_t offsets[PRERUN_MAX_RANK];
  int64_t steps[PRERUN_MAX_RANK];
} Slice;

/// The slice of `shape` at the origin, without gaps.
Slice sliceOfShape(const Shape *shape);

Slice sliceOfPoint(int rank, const int64_t *point);

Value *valueSlice(Engine *engine, Value *value, const Slice *slice);

/// Whether it is made of solid boxes that do not overlap, and that valueSlice gives for free.
bool valueIsConcatenation(const Value *value);

/// Dimension d of the result is dimension permutation[d] of `value`.
Value *valueTranspose(Engine *engine, Value *value, const int *permutation);

/// Replaces the reference in `*whole` by one to a value with `part` in the place of `slice`. `part`
/// has the slice's count of elements. On failure, or if `part` is null, `*whole` becomes null.
bool valueInsert(Engine *engine, Value **whole, Value *part, const Slice *slice);

/// One element, which must be initialised, as a scalar.
Value *valueElement(Engine *engine, Value *value, const int64_t *point);

/// Reads `value` in a nest at computed 64-bit indices, which must be in range. NO_REGISTER on
/// failure.
Register nestExtract(Nest *nest, Value *value, const Register *indices);

/// The row-major position of 64-bit indices, which it requires to be in range.
Register emitPosition(Builder *builder, const Shape *shape, const Register *indices);

/// Initialises a nest over the shape of `value`, and loads all of it. NO_REGISTER on failure.
Register nestLoadWhole(Nest *nest, Engine *engine, Value *value, bool mayCutLoops);

/// A program with one axis per dimension of a value that is not empty.
Program *valueAsProgram(Engine *engine, Value *value);

/// Fails unless every element is initialised.
bool valueRequireInitialised(Engine *engine, Value *value);

#endif // PRERUN_EVAL_LAZY_VIEWS_H
