// Checks, on the values of a trial, that moving a scale keeps numbers within their type's range.
// Each gives REASON_NONE, REASON_RANGE, or why the values cannot be had.

#ifndef PRERUN_ABSORB_RANGE_H
#define PRERUN_ABSORB_RANGE_H

#include "passes/absorb/producer.h"
#include "passes/rewrite/trial.h"

/// Each element must be finite. With `followsProduct` it must also be below 1/64 of the largest
/// number, so that the product overflows only where the sum nearly would.
Reason checkShift(Trial *trial, MlirValue shift, bool followsProduct);

/// Each element must be a normal number, or be zero where `smallestFactor` is.
Reason checkScale(Trial *trial, MlirValue scale, MlirValue smallestFactor);

/// No scaled weight may overflow, no normal weight may become zero, and no channel may shrink until
/// its largest weight is subnormal. Any other underflow loses less than rounding that weight does.
Reason checkScaledWeights(Trial *trial, const Filter *filter, MlirValue scale);

#endif // PRERUN_ABSORB_RANGE_H
