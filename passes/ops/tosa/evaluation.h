// What TOSA's rows name to evaluate an op. Most ops go through upstream's lowering, and stay if
// that is faulty for them or if the specification leaves their results open.

#ifndef PRERUN_OPS_TOSA_EVALUATION_H
#define PRERUN_OPS_TOSA_EVALUATION_H

#include "passes/ops/interpreter/conversion.h"
#include "passes/ops/work.h"

/// The parameter of a lowered op is a set of these flags.
enum {
  /// The lowering takes an integer's top bit for its sign.
  READS_SIGNS = 1 << 0,
  /// The lowering may give a negative number, or saturates to the signed range.
  GIVES_SIGNED = 1 << 1,
  /// The op passes elements on without looking at them.
  ONLY_MOVES = 1 << 2,
  /// For checkExtremum, which otherwise checks a maximum.
  FINDS_MINIMUM = 1 << 3
};

/// The details of a lowered op. Every pointer may be null.
typedef struct {
  /// Whether the lowering is wrong whatever the data. It replaces the usual test of the types.
  Runner *isFaulty;
  /// For an op to which READS_SIGNS applies only in some forms.
  Runner *readsSigns;
  /// What must hold once the op has run, in order, by the kind of its first operand's elements.
  /// Each fails if the op must stay.
  Runner *onIntegers[2], *onFloats[2];
} TosaChecks;

// forms.c
MlirType tosaLoweredElement(MlirOperation op, MlirType type);
Runner tosaLoweringIsFaulty, castIsFaulty, clampIsFaulty, resizeIsFaulty, sumIsFaulty, tileIsFaulty;

/// Whether the elements of `type` are integers that cannot be negative. A boolean is one.
bool tosaIsUnsigned(MlirType type);

bool tosaHasMode(MlirOperation op, const char *attribute, const char *mode);

/// Output i of a tosa.resize lies at input `(i * denominator + offset) / numerator`.
typedef struct {
  int64_t inputs, outputs, numerator, denominator, offset, border;
} ResizeAxis;

/// For a tosa.resize that has run. `axis` is 0 for the height and 1 for the width.
ResizeAxis tosaResizeAxis(const Call *call, int axis);

// faults.c
Runner castReadsSigns, productReadsSigns, resizeReadsSigns, takesBooleans;
Runner checkTosaResults, checkLoweredNegate, checkExtremum, checkLoweredArgmax, checkLoweredResize,
    checkTransposedConvolution, checkSigmoid;

// requirements.c
Runner checkAbs, checkAdd, checkArgmax, checkAverage, checkCast, checkFloatConvolution,
    checkFourier, checkIntegerConvolution, checkMatmul, checkMultiply, checkNegate, checkPower,
    checkRescale, checkResize, checkSubtract, checkSum, checkTable;

// work.c
Work tosaWork(MlirOperation op);

// shape_ops.c
Runner runOnExtents, runConcatShape, runSliceShape, runShapeOfDim, runTosaReshape, runTosaSlice;

/// The parameter of runOnExtents is the Opcode of the same arithmetic, or one of these.
enum { EXTENT_EXP2 = NUM_OPCODES, EXTENT_LOG2_CEIL, EXTENT_LOG2_FLOOR };

/// These two read a value of TOSA's shape type.
static inline intptr_t rankOf(const Value *shape) {
  return mlirElementsAttrGetNumElements(shape->attribute);
}

static inline int64_t extentOf(const Value *shape, intptr_t i) {
  return mlirDenseElementsAttrGetInt64Value(shape->attribute, i);
}

#endif // PRERUN_OPS_TOSA_EVALUATION_H
