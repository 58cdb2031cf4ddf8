// Checks, on the values of a trial, that a filter can take a scale.

#ifndef PRERUN_ABSORB_WEIGHTS_H
#define PRERUN_ABSORB_WEIGHTS_H

#include "passes/plan/trial.h"
#include "passes/transforms/absorb/numbers.h"
#include "passes/transforms/absorb/producer.h"

/// Gives REASON_RANGE if the scaled weights or their sums would come near overflow or underflow, or
/// why the values cannot be had. The trial must have watched the filter and `scale`.
/// `stored` and `result` are the element types of the new filter and of the producer's result.
Reason checkScaledWeights(Trial *trial, const Filter *filter, MlirValue scale, MlirType stored,
                          MlirType result);

/// The largest magnitude in each channel. The caller releases the buffer, even after a failure.
Reason readLargestWeights(Trial *trial, const Filter *filter, Numbers *largest);

#endif // PRERUN_ABSORB_WEIGHTS_H
