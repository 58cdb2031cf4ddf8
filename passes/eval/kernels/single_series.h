// tanh and log1p in f32 alone, which takes half the time of going through f64. Each has been
// checked on every argument to be within 1 ULP. exp and log are not here: C libraries round them
// almost exactly, and a folded model should get the bits that it got at run time.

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

ALWAYS_INLINE float singleTanh(float x) {
  float size = fabsf(x), z = x * x;
  SingleExponential e = splitSingleExponential(2 * (size < 10 ? size : 10));
  // It is 1 - 2 / sum. While that quotient is large, the exact sum - 2 saves a rounding.
  float sum = fmaf(e.scale, e.excess, e.scale + 1), whole = size < 2 ? 0.0F : 1.0F;
  float far = whole + ((size < 2 ? sum : 0) - 2) / sum;
  float near = fmaf(size * z, SINGLE_POLYNOMIAL(z, SINGLE_TANH), size);
  return copysignf(size > 0.75F ? far : near, x);
}

/// log(2^n * (1 + excess)), for an excess from -0.25 to 0.5.
ALWAYS_INLINE float singleLogOfParts(float n, float excess) {
  float high = fmaf(n, SINGLE_LN2, excess);
  float low = fmaf(n, SINGLE_LN2_LOW, fmaf(n, SINGLE_LN2, -high) + excess);
  return high + fmaf(excess * excess, SINGLE_POLYNOMIAL(excess, SINGLE_LOG1P), low);
}

ALWAYS_INLINE float singleLog1p(float x) {
  int32_t n = (int32_t)(bitsOfF32(1 + x) - bitsOfF32(0.75F)) >> F32_MANTISSA;
  // 4 / 2^n, since 1 / 2^n may be subnormal. The excess is exact wherever that matters.
  float scale = fromBitsF32(bitsOfF32(4) - ((uint32_t)n << F32_MANTISSA));
  float result = singleLogOfParts((float)n, fmaf(x, scale, scale - 4) / 4);
  float special = x == -1 ? -INFINITY : x < -1 ? NAN : x;
  return ((x > -1) & (x < INFINITY) & (fabsf(x) > 0x1p-30F)) ? result : special;
}

#endif // PRERUN_EVAL_KERNELS_SINGLE_SERIES_H
