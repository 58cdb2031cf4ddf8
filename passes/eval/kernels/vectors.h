// Vectors of f64, for kernels that call SLEEF or that branch on a rare lane. A lane's result never
// depends on the other lanes, so it is the same at every width.

#ifndef PRERUN_EVAL_KERNELS_VECTORS_H
#define PRERUN_EVAL_KERNELS_VECTORS_H

#include "passes/eval/lanes.h"

#include <math.h>
#include <sleef.h>

// SLEEF's cinz_ functions use no FMA, and give the same bits on every instruction set.
#if defined(__AVX512F__)
#define WIDTH 8
#define EACH_LANE(f) f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7)
#define SLEEF(name, bound, ...) Sleef_cinz_##name##d8_##bound##avx512fnofma(__VA_ARGS__)
#define INTRINSIC(name) _mm512_##name##_pd
#elif defined(__AVX2__)
#define WIDTH 4
#define EACH_LANE(f) f(0), f(1), f(2), f(3)
#define SLEEF(name, bound, ...) Sleef_cinz_##name##d4_##bound##avx(__VA_ARGS__)
#define INTRINSIC(name) _mm256_##name##_pd
#elif defined(__x86_64__)
#define WIDTH 2
#define EACH_LANE(f) f(0), f(1)
#define SLEEF(name, bound, ...) Sleef_cinz_##name##d2_##bound##sse2(__VA_ARGS__)
#define INTRINSIC(name) _mm_##name##_pd
#else
#define WIDTH 1
#define EACH_LANE(f) f(0)
#define FIRST_LANES1(x) (x)[0]
#define FIRST_LANES2(x, y) (x)[0], (y)[0]
#define THIRD(a, b, c, ...) c
#define SLEEF(name, bound, ...)                                                                    \
  ((Doubles){Sleef_cinz_##name##d1_##bound##purec(                                                 \
      THIRD(__VA_ARGS__, FIRST_LANES2, FIRST_LANES1, )(__VA_ARGS__))})
#endif

typedef double Doubles __attribute__((vector_size(WIDTH * sizeof(double))));
typedef float Floats __attribute__((vector_size(WIDTH * sizeof(float))));
typedef uint64_t Bits __attribute__((vector_size(sizeof(Doubles))));
/// What a comparison gives: all ones in the lanes where it holds.
typedef int64_t Mask __attribute__((vector_size(sizeof(Doubles))));

ALWAYS_INLINE Doubles splat(double value) { return value - (Doubles){0}; }

ALWAYS_INLINE Doubles pick(Mask mask, Doubles ifSet, Doubles ifClear) {
  return (Doubles)(((Mask)ifSet & mask) | ((Mask)ifClear & ~mask));
}

#ifdef INTRINSIC
ALWAYS_INLINE Doubles squareRoot(Doubles x) { return INTRINSIC(sqrt)(x); }
/// These two keep a NaN in `x`.
ALWAYS_INLINE Doubles atMost(Doubles x, Doubles limit) { return INTRINSIC(min)(limit, x); }
ALWAYS_INLINE Doubles atLeast(Doubles x, Doubles limit) { return INTRINSIC(max)(limit, x); }
#else
ALWAYS_INLINE Doubles squareRoot(Doubles x) { return splat(sqrt(x[0])); }
ALWAYS_INLINE Doubles atMost(Doubles x, Doubles limit) { return pick(limit < x, limit, x); }
ALWAYS_INLINE Doubles atLeast(Doubles x, Doubles limit) { return pick(limit > x, limit, x); }
#endif

/// A bit for each lane.
ALWAYS_INLINE int bitsOfMask(Mask mask) {
#if defined(__AVX512F__)
  return _mm512_movepi64_mask((__m512i)mask);
#elif defined(INTRINSIC)
  return INTRINSIC(movemask)((Doubles)mask);
#else
  return mask[0] & 1;
#endif
}

ALWAYS_INLINE bool any(Mask mask) { return bitsOfMask(mask) != 0; }
ALWAYS_INLINE bool all(Mask mask) { return bitsOfMask(mask) == (1 << WIDTH) - 1; }

/// `result`, or `instead` in the lanes of `mask`. That is computed only if there are any.
#define UNLESS(result, mask, instead)                                                              \
  (__builtin_expect(any(mask), 0) ? pick(mask, instead, result) : (result))

/// a * b + c, rounded once. A CPU without that instruction gets the same bits, slowly.
#ifdef __AVX2__
ALWAYS_INLINE Doubles fused(Doubles a, Doubles b, Doubles c) { return INTRINSIC(fmadd)(a, b, c); }
#else
static inline Doubles fused(Doubles a, Doubles b, Doubles c) {
#define FUSED_LANE(i) fma(a[i], b[i], c[i])
  return (Doubles){EACH_LANE(FUSED_LANE)};
}
#endif

ALWAYS_INLINE Doubles magnitude(Doubles x) { return (Doubles)((Mask)x & INT64_MAX); }

ALWAYS_INLINE Bits integerMagnitude(Mask n) { return ((Bits)n ^ (Bits)(n < 0)) - (Bits)(n < 0); }

/// `x`, negated where `sign` has its sign bit set.
ALWAYS_INLINE Doubles timesSignOf(Doubles x, Doubles sign) {
  return (Doubles)((Mask)x ^ ((Mask)sign & INT64_MIN));
}

ALWAYS_INLINE Doubles clamp(Doubles x, double limit) {
  return atLeast(atMost(x, splat(limit)), splat(-limit));
}

ALWAYS_INLINE Mask isFinite(Doubles x) { return magnitude(x) < INFINITY; }

/// Whether it is finite and above 0.
ALWAYS_INLINE Mask isOrdinary(Doubles x) { return (x > 0) & (x < INFINITY); }

ALWAYS_INLINE Doubles nearestInteger(Doubles x) { return x + ROUNDER - ROUNDER; }

#define F64_MANTISSA 52
#define F64_BIAS 1023

/// For an integer from -1022 to 1023.
ALWAYS_INLINE Doubles powerOfTwo(Doubles n) {
  return (Doubles)((Bits)(n + (ROUNDER + F64_BIAS)) << F64_MANTISSA);
}

/// The exponent field of a positive number, less its bias.
ALWAYS_INLINE Doubles exponentOf(Doubles x) {
  return (Doubles)((Bits)x >> F64_MANTISSA | (Bits)splat(ROUNDER)) - (ROUNDER + F64_BIAS);
}

static inline Doubles timesLargePowerOfTwo(Doubles x, Doubles n) {
  n = clamp(n, 3000);
  Doubles third = nearestInteger(n * (1. / 3)), factor = powerOfTwo(third);
  return x * factor * factor * powerOfTwo(n - 2 * third);
}

/// x * 2^n for any integer n.
ALWAYS_INLINE Doubles timesPowerOfTwo(Doubles x, Doubles n) {
  return UNLESS(x * powerOfTwo(n), magnitude(n) > 1000, timesLargePowerOfTwo(x, n));
}

/// The sum of coefficients[i] * x^i, as two chains that can run side by side.
ALWAYS_INLINE Doubles sumOfPowers(Doubles x, const double *coefficients, int count) {
  Doubles square = x * x, sums[2];
#pragma GCC unroll 32
  for (int i = count - 1; i >= 0; --i) {
    Doubles term = splat(coefficients[i]);
    sums[i % 2] = i + 2 < count ? fused(sums[i % 2], square, term) : term;
  }
  return fused(sums[1], x, sums[0]);
}
#define POLYNOMIAL(x, ...)                                                                         \
  sumOfPowers(x, (const double[]){__VA_ARGS__}, (int)COUNT_OF(((const double[]){__VA_ARGS__})))

ALWAYS_INLINE Doubles loadF64(const void *lanes, int64_t i) {
  Doubles x;
  memcpy(&x, (const F64 *)lanes + i, sizeof x);
  return x;
}

ALWAYS_INLINE Doubles loadF32(const void *lanes, int64_t i) {
  Floats x;
  memcpy(&x, (const F32 *)lanes + i, sizeof x);
#ifdef __AVX2__
  // GCC would convert each half by itself.
  return INTRINSIC(cvtps)(x);
#else
  return __builtin_convertvector(x, Doubles);
#endif
}

ALWAYS_INLINE void storeF64(void *lanes, int64_t i, Doubles x) {
  memcpy((F64 *)lanes + i, &x, sizeof x);
}

ALWAYS_INLINE void storeF32(void *lanes, int64_t i, Doubles x) {
  Floats narrow = __builtin_convertvector(x, Floats);
  memcpy((F32 *)lanes + i, &narrow, sizeof narrow);
}

/// Runs a kernel that takes only whole vectors on any count of lanes. Its result and first operand
/// have lanes of `size` bytes.
static inline void runOnVectors(LaneKernel *kernel, char *to, const char *first, const char *second,
                                int64_t count, int64_t size, int64_t secondSize, int parameter) {
  int64_t rest = count % WIDTH, whole = count - rest;
  kernel(to, first, second, NULL, whole, parameter);
  if (!rest)
    return;
  char out[WIDTH * MAX_LANE_SIZE], a[sizeof out] = {0}, b[sizeof out] = {0};
  memcpy(a, first + whole * size, (size_t)(rest * size));
  if (second)
    memcpy(b, second + whole * secondSize, (size_t)(rest * secondSize));
  kernel(out, a, b, NULL, WIDTH, parameter);
  memcpy(to + whole * size, out, (size_t)(rest * size));
}

/// A kernel on lanes of F, whose second operand has lanes of B. `expression` reads the Doubles x,
/// and `second` from lane i on.
#define VECTOR_KERNEL(name, F, B, expression)                                                      \
  static void name##Vectors(LANE_PARAMETERS) {                                                     \
    for (int64_t i = 0; i < count; i += WIDTH) {                                                   \
      Doubles x = load##F(first, i);                                                               \
      store##F(to, i, expression);                                                                 \
    }                                                                                              \
  }                                                                                                \
  static void name(LANE_PARAMETERS) {                                                              \
    runOnVectors(name##Vectors, to, first, second, count, sizeof(F), sizeof(B), parameter);        \
  }

/// The kernels of a function of libm.h. The expressions read the Doubles x and Y(F).
#define Y(F) load##F(second, i)
#define FUNCTION_KERNELS(name, forF32, forF64)                                                     \
  VECTOR_KERNEL(name##F32, F32, F32, forF32) VECTOR_KERNEL(name##F64, F64, F64, forF64)
#define ADD_FUNCTION_KERNELS(name, ...)                                                            \
  kernels->libm[LIBM_##name][0] = name##F32;                                                       \
  kernels->libm[LIBM_##name][1] = name##F64;

#endif // PRERUN_EVAL_KERNELS_VECTORS_H
