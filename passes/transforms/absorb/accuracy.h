// Checks that a chain's constants can be combined into one scale and one shift, and still move its
// answers by rounding only.

#ifndef PRERUN_ABSORB_ACCURACY_H
#define PRERUN_ABSORB_ACCURACY_H

#include "passes/plan/trial.h"
#include "passes/transforms/absorb/chain.h"

/// Gives REASON_NONE, REASON_RANGE, REASON_PRECISION, or why the values cannot be had. The trial
/// must have watched the terms' sources, and that of `bias`, which is null if the sums start from
/// zero. `shiftsBias` says that the shift is to join the bias, and not to follow the sums.
Reason checkChainAccuracy(Trial *trial, const Chain *chain, const BroadcastSource *bias,
                          bool shiftsBias);

#endif // PRERUN_ABSORB_ACCURACY_H
