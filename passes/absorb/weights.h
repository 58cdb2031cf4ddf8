// Checks, on the values of a trial, that a filter can take a scale.

#ifndef PRERUN_ABSORB_WEIGHTS_H
#define PRERUN_ABSORB_WEIGHTS_H

#include "passes/absorb/producer.h"
#include "passes/rewrite/trial.h"

/// Gives REASON_RANGE if the scaled weights or their sums would come near overflow or underflow.
/// With `needsRoundedSums`, gives REASON_PRECISION if the sums are likely to be exact now, which
/// those of the scaled weights would not be. Any other reason says why the values cannot be had.
/// The trial must have watched the filter and `scale`.
Reason checkScaledWeights(Trial *trial, const Filter *filter, MlirValue scale,
                          bool needsRoundedSums);

#endif // PRERUN_ABSORB_WEIGHTS_H
