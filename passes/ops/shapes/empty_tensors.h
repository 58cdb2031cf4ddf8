// Rewrites the ops that work on empty tensors, which are those with an extent of zero.
//
// MLIR refuses a slice whose static offset is not below the static extent, even an empty slice.
// Concatenations and pads lower to such slices, and TOSA forbids a static zero altogether. So these
// ops run on an empty tensor only as long as its type hides that, and go once it is known.

#ifndef PRERUN_OPS_SHAPES_EMPTY_TENSORS_H
#define PRERUN_OPS_SHAPES_EMPTY_TENSORS_H

#include "passes/ops/shapes/rules.h"

/// Erases the empty operands of a concatenation.
void dropEmptyOperands(MlirOperation op);

/// Emits the result of an op with ACTION_REPLACE, given the values that stand for its operands.
MlirValue emitReplacement(MlirOperation op, const ShapeRule *rule, const MlirValue *operands,
                          MlirType type);

#endif // PRERUN_OPS_SHAPES_EMPTY_TENSORS_H
