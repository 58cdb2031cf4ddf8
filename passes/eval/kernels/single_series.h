// The commonest functions in f32 alone, which takes half the time of going through f64. Each serves
// only its usual arguments, and has been checked on every one to be within 1 ULP.

#ifndef PRERUN_EVAL_KERNELS_SINGLE_SERIES_H
#define PRERUN_EVAL_KERNELS_SINGLE_SERIES_H

#include "passes/eval/kernels/coefficients.h"
#include "passes/eval/lanes.h"

#include <math.h>

/// The sum of coefficients[i] * x^i. Its small terms are two chains that can run side by side.
ALWAYS_INLINE float singleSumOfPowers(float x, const double *coefficients, int count) {
  float square = x * x, sums[2];
#pragma GCC unroll 16
  for (int i = count - 1; i > 0; --i) {
    float term = (float)coefficients[i];
    sums[i % 2] = i + 2 < count ? fmaf(sums[i % 2], square, term) : term;
  }
  return fmaf(fmaf(sums[0], x, sums[1]), x, (float)coefficients[0]);
}
#define SINGLE_POLYNOMIAL(x, ...)                                                                  \
  singleSumOfPowers(x, (const double[]){__VA_ARGS__},                                              \
                    (int)COUNT_OF(((const double[]){__VA_ARGS__})))

#define SINGLE_LN2 ((float)M_LN2)
#define SINGLE_LN2_LOW ((float)(M_LN2 - (double)SINGLE_LN2))

/// exp(x) is scale * (1 + excess), where `scale` is a power of two.
typedef struct {
  float scale, excess;
} SingleExponential;

ALWAYS_INLINE SingleExponential splitSingleExponential(float x) {
  // Adding this rounds to an integer, and leaves its biased exponent in the low bits.
  const float rounder = 0x1.8p23F + 127;
  float biased = fmaf(x, (float)M_LOG2E, rounder), n = biased - rounder;
  float r = fmaf(n, -SINGLE_LN2, x), low = n * -SINGLE_LN2_LOW;
  float tail = fmaf(r * r, SINGLE_POLYNOMIAL(r, SINGLE_EXPM1), fmaf(low, r, low));
  return (SingleExponential){fromBitsF32(bitsOfF32(biased) << F32_MANTISSA), r + tail};
}

/// For an x below 87 in magnitude.
ALWAYS_INLINE float singleExp(float x) {
  SingleExponential e = splitSingleExponential(x);
  return (1 + e.excess) * e.scale;
}

ALWAYS_INLINE float singleTanh(float x) {
  float size = fabsf(x), z = x * x;
  SingleExponential e = splitSingleExponential(2 * (size < 10 ? size : 10));
  // It is 1 - 2 / sum. While that quotient is large, the exact sum - 2 saves a rounding.
  float sum = fmaf(e.scale, e.excess, e.scale + 1), whole = size < 2 ? 0.0F : 1.0F;
  float far = whole + ((size < 2 ? sum : 0) - 2) / sum;
  float near = fmaf(size * z, SINGLE_POLYNOMIAL(z, SINGLE_TANH), size);
  return copysignf(size > 0.75F ? far : near, x);
}

/// The n for which x / 2^n is from 0.75 to 1.5.
ALWAYS_INLINE int32_t nearestExponent(float x) {
  return (int32_t)(bitsOfF32(x) - bitsOfF32(0.75F)) >> F32_MANTISSA;
}

ALWAYS_INLINE float overPowerOfTwo(float x, int32_t n) {
  return fromBitsF32(bitsOfF32(x) - ((uint32_t)n << F32_MANTISSA));
}

/// log(2^n * (1 + excess)).
ALWAYS_INLINE float singleLogOfParts(float n, float excess) {
  float high = fmaf(n, SINGLE_LN2, excess);
  float low = fmaf(n, SINGLE_LN2_LOW, fmaf(n, SINGLE_LN2, -high) + excess);
  return high + fmaf(excess * excess, SINGLE_POLYNOMIAL(excess, SINGLE_LOG1P), low);
}

/// For a normal x above 0.
ALWAYS_INLINE float singleLog(float x) {
  int32_t n = nearestExponent(x);
  return singleLogOfParts((float)n, overPowerOfTwo(x, n) - 1);
}

/// For an x above -1 and below 2^100.
ALWAYS_INLINE float singleLog1p(float x) {
  int32_t n = nearestExponent(1 + x);
  float scale = overPowerOfTwo(1, n);
  return copysignf(singleLogOfParts((float)n, fmaf(x, scale, scale - 1)), x);
}

#endif // PRERUN_EVAL_KERNELS_SINGLE_SERIES_H
