// Brings floats of any type to f32 or f64 lanes, where they are computed, and back.

#ifndef PRERUN_EVAL_SCALAR_FLOATS_H
#define PRERUN_EVAL_SCALAR_FLOATS_H

#include "passes/eval/scalar/scalar.h"

enum { F32_SIZE = sizeof(float), F64_SIZE = sizeof(double) };

/// A lane of `type` as an f32 or f64, which holds it exactly.
Register decodeFloat(Builder *builder, Register lane, Element type);

/// Rounds an f32 or f64 to `type`, to nearest even, in a single rounding. Where the type has no
/// encoding for the number, `op` becomes poison.
Register roundFloat(ScalarOp *op, Register wide, Element type);

/// roundFloat, and then decodeFloat: the nearest number that `type` holds, as an f32 or f64.
static inline Register nearestIn(ScalarOp *op, Register wide, Element type) {
  return decodeFloat(op->builder, roundFloat(op, wide, type), type);
}

/// As roundFloat, for an integer of type `from`.
Register roundInteger(ScalarOp *op, Register lane, Element from, bool isSigned, Element type);

/// `a` and `b` are both f32 or both f64.
static inline Register compareFloats(Builder *builder, int outcomes, Register a, Register b) {
  return emitCompare(builder, OP_COMPARE_FLOAT, outcomes, a, b);
}

static inline Register compareFloatWith(Builder *builder, int outcomes, Register a, double b) {
  return compareFloats(builder, outcomes, a, emitFloat(builder, sizeOf(builder, a), b));
}

static inline Register emitIsNan(Builder *builder, Register a) {
  return compareFloats(builder, UNORDERED, a, a);
}

double smallestNormal(Element type);

#endif // PRERUN_EVAL_SCALAR_FLOATS_H
