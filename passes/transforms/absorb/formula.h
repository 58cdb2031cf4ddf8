// Drafts the weight-only ops that turn a chain into x * scale + shift, and that scale a filter.
// They compute in f32 for narrower types, so that each stored number is rounded once.

#ifndef PRERUN_ABSORB_FORMULA_H
#define PRERUN_ABSORB_FORMULA_H

#include "passes/transforms/absorb/chain.h"
#include "passes/transforms/absorb/producer.h"

/// The tensor that a formula gives. It has extent 1 apart from `axes`, which hold the chain's
/// channel, or nothing if the formula does not vary.
typedef struct {
  int rank;
  Axes axes;
  MlirType element;
} Layout;

/// Without dimensions of extent 1.
Layout compactLayout(const Axes *axes, MlirType element);

static inline bool isNarrowFloat(MlirType type) { return mlirFloatTypeGetWidth(type) < 32; }

MlirType workingTypeOf(MlirType element);

/// These append to the body of a drafted generic. The first adds nothing if `value` has the type.
MlirValue appendConversion(MlirBlock body, MlirValue value, MlirType type);
MlirValue appendNumber(Draft *draft, MlirBlock body, MlirType type, double number);

/// Gives each link whose term is computed in a body a source, which the formulas need.
void draftTerms(Draft *draft, Rewriter *rewriter, Chain *chain);

/// What the chain's scale makes of `bias`, or of one if that is null.
MlirValue draftScale(Draft *draft, const Chain *chain, const BroadcastSource *bias,
                     const Layout *layout);

/// What the chain makes of `bias`, or of zero if that is null.
MlirValue draftShift(Draft *draft, const Chain *chain, const BroadcastSource *bias,
                     const Layout *layout);

/// `scale` has the compact layout of the filter's channel. The result has the filter's own shape,
/// unless that is a broadcast; then it has the compact layout of `filter->weights.inValue`.
MlirValue draftScaledWeights(Draft *draft, const Filter *filter, MlirValue old, MlirValue scale,
                             MlirType element);

#endif // PRERUN_ABSORB_FORMULA_H
