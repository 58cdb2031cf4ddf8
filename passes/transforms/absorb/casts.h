// The casts between f32 and half precision that exporters put around arithmetic, and the copies
// that keep the elements in order.

#ifndef PRERUN_ABSORB_CASTS_H
#define PRERUN_ABSORB_CASTS_H

#include "passes/plan/rewrite/axes.h"
#include "passes/plan/rewrite/rewriter.h"

static inline bool isHalfFloat(MlirType type) {
  return mlirTypeIsAF16(type) || mlirTypeIsABF16(type);
}

/// f16 or bf16, if the op casts scalars or tensors between that and f32. Otherwise null.
MlirType halfTypeOfCast(MlirOperation op);

static inline bool isCastToHalf(MlirOperation op) {
  return halfTypeOfCast(op).ptr && isHalfFloat(elementTypeOf(resultType(op, 0)));
}
static inline bool isCastFromHalf(MlirOperation op) {
  return halfTypeOfCast(op).ptr && !isCastToHalf(op);
}

/// Whether it is a structured op that reads its last destination, as a sum does. This is far
/// cheaper to tell than its maps are to read.
bool readsDestination(MlirOperation op);

/// The input that an argument of a structured op's body comes from. Null for any other value.
MlirValue inputBehind(MlirValue value);

/// The value one step earlier that has the same elements in the same row-major order, or null. A
/// scalar in the body of an elementwise op stands for a tensor like that op's result.
MlirValue sameElementsBefore(MlirValue value);

/// The one float that a constant holds, through copies and casts. NaN if there is none.
double uniformScale(Rewriter *rewriter, MlirValue value);

#endif // PRERUN_ABSORB_CASTS_H
