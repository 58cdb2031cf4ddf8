// Numbers as the sum of two f64, and a few functions on them to about 68 bits. They stand in for
// long double, whose width and functions differ between machines.

#ifndef PRERUN_EVAL_KERNELS_DOUBLE_DOUBLE_H
#define PRERUN_EVAL_KERNELS_DOUBLE_DOUBLE_H

#include "passes/eval/kernels/series.h"

/// `high` is the number, rounded. Both are NaN once a step has overflowed.
typedef struct {
  Doubles high, low;
} DoubleDouble;

ALWAYS_INLINE DoubleDouble ddOf(Doubles x) { return (DoubleDouble){x, splat(0)}; }

ALWAYS_INLINE DoubleDouble ddConstant(double high, double low) {
  return (DoubleDouble){splat(high), splat(low)};
}

ALWAYS_INLINE DoubleDouble ddPick(Mask mask, DoubleDouble ifSet, DoubleDouble ifClear) {
  return (DoubleDouble){pick(mask, ifSet.high, ifClear.high), pick(mask, ifSet.low, ifClear.low)};
}

/// `factor` is a power of two, or the negative of one.
ALWAYS_INLINE DoubleDouble ddScale(DoubleDouble x, Doubles factor) {
  return (DoubleDouble){x.high * factor, x.low * factor};
}

ALWAYS_INLINE DoubleDouble exactSum(Doubles a, Doubles b) {
  Doubles sum = a + b, part = sum - a;
  return (DoubleDouble){sum, (a - (sum - part)) + (b - part)};
}

ALWAYS_INLINE DoubleDouble exactProduct(Doubles a, Doubles b) {
  return (DoubleDouble){a * b, fused(a, b, -(a * b))};
}

/// exactSum, for a `small` that is no larger than `large`.
ALWAYS_INLINE DoubleDouble normalised(Doubles large, Doubles small) {
  Doubles sum = large + small;
  return (DoubleDouble){sum, small - (sum - large)};
}

ALWAYS_INLINE DoubleDouble ddAdd(DoubleDouble a, DoubleDouble b) {
  DoubleDouble sum = exactSum(a.high, b.high);
  return normalised(sum.high, sum.low + (a.low + b.low));
}

ALWAYS_INLINE DoubleDouble ddSubtract(DoubleDouble a, DoubleDouble b) {
  return ddAdd(a, (DoubleDouble){-b.high, -b.low});
}

ALWAYS_INLINE DoubleDouble ddMultiply(DoubleDouble a, DoubleDouble b) {
  DoubleDouble product = exactProduct(a.high, b.high);
  return normalised(product.high, product.low + (a.high * b.low + a.low * b.high));
}

ALWAYS_INLINE DoubleDouble ddDivide(DoubleDouble a, DoubleDouble b) {
  Doubles quotient = a.high / b.high;
  Doubles rest = fused(-quotient, b.high, a.high) + (a.low - quotient * b.low);
  return normalised(quotient, rest / b.high);
}

ALWAYS_INLINE DoubleDouble ddSqrt(DoubleDouble x) {
  Doubles root = squareRoot(x.high), rest = fused(-root, root, x.high) + x.low;
  return normalised(root, pick(root == 0, root, rest / (2 * root)));
}

/// The sum of integers[i] * x^i and tail * x^count, divided by integers[0]. Only these first terms
/// of a series need more than an f64, and as integers their coefficients are exact.
ALWAYS_INLINE DoubleDouble ddSeries(DoubleDouble x, const double *integers, int count,
                                    Doubles tail) {
  DoubleDouble sum = ddOf(tail);
  for (int i = count - 1; i >= 0; --i)
    sum = ddAdd(ddMultiply(sum, x), ddConstant(integers[i], 0));
  return ddDivide(sum, ddConstant(integers[0], 0));
}

/// exp(x) - 1, for an x within log(2) / 2 of 0.
static inline DoubleDouble ddSmallExpm1(DoubleDouble x) {
  static const double first[] = {720, 360, 120, 30, 6, 1};
  Doubles tail = POLYNOMIAL(x.high, 1. / 7, 1. / 56, 1. / 504, 1. / 5040, 1. / 55440, 1. / 665280,
                            1. / 8648640, 1. / 121080960, 1. / 1816214400, 1. / 29059430400,
                            1. / 494010316800);
  return ddMultiply(x, ddSeries(x, first, COUNT_OF(first), tail));
}

#define DD_LN2 ddConstant(M_LN2, 0x1.abc9e3b39803fp-56)

/// exp(x) is 2^exponent * (1 + excess).
typedef struct {
  Doubles exponent;
  DoubleDouble excess;
} LongExponential;

static inline LongExponential ddSplitExponential(DoubleDouble x) {
  // Beyond this, the result is out of range even when it is multiplied by any f64.
  const double limit = 3000;
  x = ddPick(magnitude(x.high) > limit, ddOf(clamp(x.high, limit)), x);
  Doubles n = nearestInteger(x.high * M_LOG2E);
  return (LongExponential){n, ddSmallExpm1(ddSubtract(x, ddMultiply(ddOf(n), DD_LN2)))};
}

/// exp(x) * 2^shift, rounded to an f64.
static inline Doubles roundedExp(DoubleDouble x, double shift) {
  LongExponential e = ddSplitExponential(x);
  return timesPowerOfTwo(ddAdd(e.excess, ddConstant(1, 0)).high, e.exponent + shift);
}

/// log(1 + x), for a 1 + x within a factor sqrt(2) of 1. One Newton step doubles the bits.
static inline DoubleDouble ddSmallLog1p(DoubleDouble x) {
  Doubles guess = shortLog1p(x.high);
  DoubleDouble back = ddSmallExpm1(ddOf(guess));
  Doubles step = ddSubtract(x, back).high / (1 + back.high);
  return exactSum(guess, step - step * step / 2);
}

/// log(x * 2^shift), for a finite x above 0.
static inline DoubleDouble ddLog(DoubleDouble x, Doubles shift) {
  Doubles first = clamp(exponentOf(x.high), 1000);
  x = ddScale(x, powerOfTwo(-first));
  Doubles second = exponentOf(nearestPower(x.high));
  DoubleDouble excess = ddSubtract(ddScale(x, powerOfTwo(-second)), ddConstant(1, 0));
  return ddAdd(ddMultiply(ddOf(first + second + shift), DD_LN2), ddSmallLog1p(excess));
}

#endif // PRERUN_EVAL_KERNELS_DOUBLE_DOUBLE_H
