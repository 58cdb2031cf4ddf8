// The sums that tell what rounding W + U to a narrower float does to an update U.

#ifndef PRERUN_EVAL_ROUNDING_KERNEL_H
#define PRERUN_EVAL_ROUNDING_KERNEL_H

#include <stdint.h>

typedef enum {
  /// U * U, U * W, and U * E for the error E of the rounding.
  SUM_UPDATE,
  SUM_ANSWER,
  SUM_ERROR,
  /// The square of U * (W + U).
  SUM_PRODUCTS,
  NUM_SUMS
} RoundingSum;

/// Adding a number's power of two, times `factor`, rounds it to the narrow type. The power is at
/// least the type's smallest normal number.
typedef struct {
  float factor, leastPower;
} Rounding;

/// Every build keeps this many partial sums, so that all give the same bits.
enum { ROUNDING_LANES = 8 };

/// Adds to `sums`. `count` is a multiple of ROUNDING_LANES.
typedef void RoundingSumsKernel(double sums[NUM_SUMS], const float *weights, const float *update,
                                int64_t count, Rounding rounding);

#endif // PRERUN_EVAL_ROUNDING_KERNEL_H
