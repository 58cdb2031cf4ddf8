// Checks, on the values of a trial, that a filter can take a scale.

#ifndef PRERUN_ABSORB_WEIGHTS_H
#define PRERUN_ABSORB_WEIGHTS_H

#include "passes/plan/trial.h"
#include "passes/transforms/absorb/producer.h"

/// Gives REASON_RANGE if the scaled weights or their sums would come near overflow or underflow, or
/// why the values cannot be had. The trial must have watched the filter and `scale`.
Reason checkScaledWeights(Trial *trial, const Filter *filter, MlirValue scale);

#endif // PRERUN_ABSORB_WEIGHTS_H
