// Takes arithmetic that has gone into a weight off the per-call path.

#ifndef PRERUN_ABSORB_BYPASS_H
#define PRERUN_ABSORB_BYPASS_H

#include "passes/plan/rewrite/rewriter.h"

/// The op in the block that is `op`, or whose body holds that scalar op.
static inline MlirOperation opOnTensors(MlirOperation op) {
  return mlirTypeIsAShaped(resultType(op, 0)) ? op : mlirOperationGetParentOperation(op);
}

/// What a linalg op with one result writes into. Null for another op.
MlirValue destinationOf(MlirOperation op);

/// Hands the uses that take only the shape of `value`, apart from those by `except`, to another.
void redirectShapeUses(MlirValue value, MlirOperation except, MlirValue other);

/// Replaces the result of an op on tensors, or of a scalar op in a linalg.generic. A generic that
/// is left with nothing to do goes too.
void bypassOp(Rewriter *rewriter, MlirOperation op, MlirValue replacement);

/// Bypasses a cast to half precision, if all that it does now is undo a cast from there.
void bypassRoundTrip(Rewriter *rewriter, MlirOperation cast);

#endif // PRERUN_ABSORB_BYPASS_H
