// Whether a model has rounded a value to half precision, so that it is inexact already.

#ifndef PRERUN_ABSORB_ROUNDED_INPUT_H
#define PRERUN_ABSORB_ROUNDED_INPUT_H

#include "passes/plan/rewrite/rewriter.h"

/// Whether the elements come from arithmetic in `half` or a cast to it, through ops that only move,
/// choose or widen numbers. An argument of the function is exact.
bool carriesRounding(Rewriter *rewriter, MlirValue value, MlirType half);

#endif // PRERUN_ABSORB_ROUNDED_INPUT_H
