// The exponential and the logarithm to about 32 bits, which is enough for an f32 result.

#ifndef PRERUN_EVAL_KERNELS_SERIES_H
#define PRERUN_EVAL_KERNELS_SERIES_H

#include "passes/eval/kernels/coefficients.h"
#include "passes/eval/kernels/vectors.h"

/// exp(x) is scale * (1 + excess), where `scale` is a power of two.
typedef struct {
  Doubles scale, excess;
} Exponential;

ALWAYS_INLINE Exponential splitExponential(Doubles x) {
  // This far out, every function of it has overflowed or settled in f32.
  x = clamp(x, 200);
  Doubles biased = fused(x, splat(M_LOG2E), splat(ROUNDER + F64_BIAS));
  Doubles r = fused(biased - (ROUNDER + F64_BIAS), splat(-M_LN2), x);
  return (Exponential){(Doubles)((Bits)biased << F64_MANTISSA), r * POLYNOMIAL(r, SHORT_EXPM1)};
}

ALWAYS_INLINE Doubles shortExp(Doubles x) {
  Exponential e = splitExponential(x);
  return fused(e.scale, e.excess, e.scale);
}

ALWAYS_INLINE Doubles shortExpm1(Doubles x) {
  Exponential e = splitExponential(x);
  // Negating keeps the sign of a zero.
  return fused(e.scale, e.excess, -(1 - e.scale));
}

/// The power of two that is within a factor sqrt(2) of a positive x.
ALWAYS_INLINE Doubles nearestPower(Doubles x) {
  return (Doubles)(((Bits)x + ((Bits)splat(2) - (Bits)splat(M_SQRT2))) & (Bits)splat(INFINITY));
}

/// `logarithm` where x is ordinary, and elsewhere the logarithm of x.
ALWAYS_INLINE Doubles withSpecialLogarithms(Doubles logarithm, Doubles x) {
  return UNLESS(logarithm, ~isOrdinary(x),
                pick(x == 0, splat(-INFINITY), pick(x < 0, splat(NAN), x)));
}

/// log(x) for an ordinary x, given its nearest power and x less that power.
ALWAYS_INLINE Doubles logarithmNear(Doubles x, Doubles power, Doubles difference) {
  // log(m) is 2 atanh((m - 1) / (m + 1)).
  Doubles s = difference / (x + power);
  // Negating twice keeps the sign of a zero in the series.
  return fused(s, POLYNOMIAL(s * s, SHORT_ATANH), (0 - exponentOf(power)) * -M_LN2);
}

/// For an x that is neither subnormal nor near overflow.
ALWAYS_INLINE Doubles shortLog(Doubles x) {
  Doubles power = nearestPower(x);
  return withSpecialLogarithms(logarithmNear(x, power, x - power), x);
}

ALWAYS_INLINE Doubles shortLog1p(Doubles x) {
  Doubles power = nearestPower(1 + x);
  return withSpecialLogarithms(logarithmNear(1 + x, power, x - (power - 1)), 1 + x);
}

#endif // PRERUN_EVAL_KERNELS_SERIES_H
