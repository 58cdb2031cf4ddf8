// Numbers as the sum of two f64, and their exponential and logarithm to 57 bits or more. They stand
// in for long double, whose width and functions differ between machines.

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

ALWAYS_INLINE DoubleDouble ddPlus(DoubleDouble a, Doubles b) {
  DoubleDouble sum = exactSum(a.high, b);
  return normalised(sum.high, sum.low + a.low);
}

ALWAYS_INLINE DoubleDouble ddSubtract(DoubleDouble a, DoubleDouble b) {
  return ddAdd(a, (DoubleDouble){-b.high, -b.low});
}

ALWAYS_INLINE DoubleDouble ddMultiply(DoubleDouble a, DoubleDouble b) {
  DoubleDouble product = exactProduct(a.high, b.high);
  return normalised(product.high, fused(a.high, b.low, fused(a.low, b.high, product.low)));
}

/// For a `b` whose inverse is a normal number.
ALWAYS_INLINE DoubleDouble ddDivide(DoubleDouble a, DoubleDouble b) {
  Doubles inverse = 1 / b.high, quotient = a.high * inverse;
  Doubles rest = fused(-quotient, b.high, a.high) + fused(-quotient, b.low, a.low);
  return normalised(quotient, rest * inverse);
}

ALWAYS_INLINE DoubleDouble ddSqrt(DoubleDouble x) {
  Doubles root = squareRoot(x.high), rest = fused(-root, root, x.high) + x.low;
  return normalised(root, pick(root == 0, root, rest / (2 * root)));
}

/// What M_PI_2 and M_LN2 lack.
#define HALF_PI_LOW 0x1.1a62633145c07p-54
#define LN2_LOW 0x1.abc9e3b39803fp-56
#define DD_LN2 ddConstant(M_LN2, LN2_LOW)

/// exp(x) is 2^exponent * (1 + excess).
typedef struct {
  Doubles exponent;
  DoubleDouble excess;
} LongExponential;

ALWAYS_INLINE LongExponential ddSplitExponential(DoubleDouble x) {
  // Beyond this, the result is out of range even when it is multiplied by any f64.
  const double limit = 3000;
  x = ddPick(magnitude(x.high) > limit, ddOf(clamp(x.high, limit)), x);
  Doubles n = fused(x.high, splat(M_LOG2E), splat(ROUNDER)) - ROUNDER;
  // r is exact, and `low` is so small that its square is nothing.
  Doubles r = fused(n, splat(-M_LN2), x.high), low = fused(n, splat(-LN2_LOW), x.low);
  DoubleDouble second = exactProduct(r, r / 2), head = normalised(r, second.high);
  Doubles tail = fused(r * r * r, POLYNOMIAL(r, LONG_EXPM1), head.low + second.low);
  return (LongExponential){n, normalised(head.high, fused(low, head.high + tail, low) + tail)};
}

/// 1 + excess.
ALWAYS_INLINE DoubleDouble significandOf(LongExponential e) {
  DoubleDouble sum = normalised(splat(1), e.excess.high);
  return normalised(sum.high, sum.low + e.excess.low);
}

/// exp(x), rounded to an f64.
ALWAYS_INLINE Doubles roundedExp(DoubleDouble x) {
  LongExponential e = ddSplitExponential(x);
  return timesPowerOfTwo(significandOf(e).high, e.exponent);
}

/// A power multiplies the error of its logarithm by up to 745, so it needs the longer series.
typedef enum { TO_58_BITS, TO_68_BITS } Precision;

/// log((1 + s) / (1 - s)), which is 2 atanh(s), for a quotient within a factor sqrt(2) of 1. Its
/// low part holds the series' tail, so it is not yet normalised.
ALWAYS_INLINE DoubleDouble logarithmOfQuotient(DoubleDouble s, Precision precision) {
  DoubleDouble z = exactProduct(s.high, s.high), cube = exactProduct(z.high, s.high);
  // What the low part of s adds, by the derivative.
  Doubles fromLow = s.low * POLYNOMIAL(z.high, 2, 2, 2, 2);
  if (precision == TO_58_BITS)
    return (DoubleDouble){2 * s.high, fused(cube.high, POLYNOMIAL(z.high, LONG_ATANH), fromLow)};
  // s^3 (2/3 + 2/5 z + ...), in which the first two terms need more than an f64.
  const double twoThirdsLow = 0x1.5555555555555p-55, twoFifthsLow = -0x1.999999999999ap-56;
  DoubleDouble second = exactProduct(z.high, splat(2. / 5));
  DoubleDouble sum = normalised(splat(2. / 3), second.high);
  Doubles tail = fused(z.high, POLYNOMIAL(z.high, LONGEST_ATANH), splat(twoFifthsLow));
  sum.low += fused(z.high, tail, fused(z.low, splat(2. / 5), second.low + twoThirdsLow));
  DoubleDouble rest = exactProduct(cube.high, sum.high), head = normalised(2 * s.high, rest.high);
  Doubles small = fused(fused(z.low, s.high, cube.low), sum.high, rest.low + fromLow);
  return (DoubleDouble){head.high, fused(cube.high, sum.low, head.low + small)};
}

/// log(x * 2^shift), for an ordinary x.
ALWAYS_INLINE DoubleDouble logarithmTo(Precision precision, DoubleDouble x, Doubles shift) {
  Mask isExtreme = (x.high < 0x1p-1000) | (x.high > 0x1p1000);
  if (__builtin_expect(any(isExtreme), 0)) {
    Doubles n = pick(isExtreme, clamp(exponentOf(x.high), 100), splat(0));
    x = ddScale(x, powerOfTwo(-n));
    shift += n;
  }
  Doubles power = nearestPower(x.high);
  DoubleDouble below = exactSum(x.high, power);
  below.low += x.low;
  DoubleDouble near =
      logarithmOfQuotient(ddDivide(normalised(x.high - power, x.low), below), precision);
  Doubles n = exponentOf(power) + shift;
  DoubleDouble whole = exactProduct(n, splat(M_LN2)), sum = normalised(whole.high, near.high);
  return normalised(sum.high, sum.low + (fused(n, splat(LN2_LOW), whole.low) + near.low));
}

static inline DoubleDouble ddLog(DoubleDouble x, Doubles shift) {
  return logarithmTo(TO_68_BITS, x, shift);
}

#endif // PRERUN_EVAL_KERNELS_DOUBLE_DOUBLE_H
