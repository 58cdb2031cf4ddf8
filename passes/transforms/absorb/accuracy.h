// Checks that a chain's constants can be combined into one scale and one shift, and still move its
// answers by rounding only.

#ifndef PRERUN_ABSORB_ACCURACY_H
#define PRERUN_ABSORB_ACCURACY_H

#include "passes/plan/trial.h"
#include "passes/transforms/absorb/chain.h"

/// Where the chain's numbers would go.
typedef struct {
  /// The element types of the new filter and bias, and of a shift that follows the sums.
  MlirType filter, bias, addend;
  /// Whether the shift joins the bias instead.
  bool shiftsBias;
} ChainTargets;

/// Gives REASON_NONE, REASON_RANGE, REASON_PRECISION, or why the values cannot be had. The trial
/// must have watched the terms' sources, and that of `bias`, which is null if the sums start from
/// zero.
Reason checkChainAccuracy(Trial *trial, const Chain *chain, const BroadcastSource *bias,
                          const ChainTargets *targets);

#endif // PRERUN_ABSORB_ACCURACY_H
