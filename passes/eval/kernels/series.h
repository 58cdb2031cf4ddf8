// The exponential and the logarithm to about 34 bits, which is enough for an f32 result. SLEEF's
// f32 functions carry each number as a pair, and without FMA take up to three times as long.

#ifndef PRERUN_EVAL_KERNELS_SERIES_H
#define PRERUN_EVAL_KERNELS_SERIES_H

#include "passes/eval/kernels/vectors.h"

/// exp(x) is above / below, and `excess` is above - below without cancellation.
typedef struct {
  Doubles above, below, excess;
} Exponential;

/// By the Pade approximant of order 4, after taking out a power of two.
ALWAYS_INLINE Exponential splitExponential(Doubles x) {
  // This far out, every function of it has overflowed or settled in f32.
  x = clamp(x, 200);
  Doubles biased = x * M_LOG2E + (ROUNDER + F64_BIAS);
  Doubles scale = (Doubles)((Bits)biased << F64_MANTISSA);
  Doubles r = x - (biased - (ROUNDER + F64_BIAS)) * M_LN2, square = r * r;
  Doubles even = (square + 180) * square + 1680, odd = 20 * r * (square + 42);
  return (Exponential){scale * (even + odd), even - odd, (1 + scale) * odd - (1 - scale) * even};
}

ALWAYS_INLINE Doubles shortExp(Doubles x) {
  Exponential e = splitExponential(x);
  return e.above / e.below;
}

/// The power of two that is nearest to a positive x.
ALWAYS_INLINE Doubles nearestPower(Doubles x) {
  return (Doubles)((Bits)(x * M_SQRT2) & (Bits)splat(INFINITY));
}

/// log(x), given its nearest power and x less that power.
ALWAYS_INLINE Doubles logarithmNear(Doubles x, Doubles power, Doubles difference) {
  // log(m) is 2 atanh((m - 1) / (m + 1)).
  Doubles s = difference / (x + power);
  Doubles series = s * POLYNOMIAL(s * s, 2, 2. / 3, 2. / 5, 2. / 7, 2. / 9, 2. / 11);
  // Subtracting keeps the sign of a zero in the series.
  Doubles result = series - (0 - exponentOf(power)) * M_LN2;
  Mask isOrdinary = (x > 0) & (x < INFINITY);
  if (all(isOrdinary))
    return result;
  return pick(isOrdinary, result, pick(x == 0, splat(-INFINITY), pick(x < 0, splat(NAN), x)));
}

/// For an x that is neither subnormal nor near overflow.
ALWAYS_INLINE Doubles shortLog(Doubles x) {
  Doubles power = nearestPower(x);
  return logarithmNear(x, power, x - power);
}

ALWAYS_INLINE Doubles shortLog1p(Doubles x) {
  Doubles power = nearestPower(1 + x);
  return logarithmNear(1 + x, power, x - (power - 1));
}

#endif // PRERUN_EVAL_KERNELS_SERIES_H
