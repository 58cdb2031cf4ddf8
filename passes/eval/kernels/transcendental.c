// The elementary functions. An f64 comes from SLEEF's function with a bound of 1 ULP, apart from
// the arguments for which that bound does not hold. An f32 is computed in f64, and then rounded.

#include "passes/eval/kernels/double_double.h"
#include "passes/eval/libm.h"

ALWAYS_INLINE Doubles shortExpm1(Doubles x) {
  Exponential e = splitExponential(x);
  return e.excess / e.below;
}

ALWAYS_INLINE Doubles shortSinh(Doubles x) {
  Exponential e = splitExponential(x);
  return e.excess * (e.above + e.below) / (2 * e.above * e.below);
}

ALWAYS_INLINE Doubles shortCosh(Doubles x) {
  Exponential e = splitExponential(x);
  return (e.above * e.above + e.below * e.below) / (2 * e.above * e.below);
}

ALWAYS_INLINE Doubles shortTanh(Doubles x) {
  Exponential e = splitExponential(x + x);
  return e.excess / (e.above + e.below);
}

ALWAYS_INLINE Doubles shortAsinh(Doubles x) {
  Doubles sum = magnitude(x) + squareRoot(x * x + 1);
  return pick(magnitude(x) < 0x1p-16, x, timesSignOf(shortLog(sum), x));
}

ALWAYS_INLINE Doubles shortAcosh(Doubles x) {
  return shortLog(x + squareRoot(x * magnitude(x) - 1));
}

ALWAYS_INLINE Doubles shortAtanh(Doubles x) {
  Doubles size = magnitude(x);
  return timesSignOf(shortLog1p((size + size) / (1 - size)) / 2, x);
}

/// SLEEF's `result`, or `instead` in the lanes of `mask`. That is computed only if there are any.
#define UNLESS(result, mask, instead) (any(mask) ? pick(mask, instead, result) : (result))

/// Near 0 these odd functions round to x, which SLEEF's can miss.
ALWAYS_INLINE Doubles linearNearZero(Doubles result, Doubles x) {
  return pick(magnitude(x) < 0x1p-28, x, result);
}

/// SLEEF's steps overflow before the result does. Here exp(-x) is nothing beside exp(x).
ALWAYS_INLINE Doubles exponentialWhenLarge(Doubles result, Doubles x, double shift) {
  return UNLESS(result, x > 709, roundedExp(ddOf(x), shift));
}

/// Likewise where the function has become log(x * 2^shift).
ALWAYS_INLINE Doubles logarithmicWhenLarge(Doubles result, Doubles x, double shift) {
  return UNLESS(result, (x > 0x1p500) & (x < INFINITY), ddLog(ddOf(x), splat(shift)).high);
}

ALWAYS_INLINE Doubles longLog1p(Doubles x) {
  return pick(magnitude(x) < 0x1p-60, x, logarithmicWhenLarge(SLEEF(log1p, u10, x), x, 0));
}

ALWAYS_INLINE Doubles longSinh(Doubles x) {
  Doubles size = magnitude(x);
  return linearNearZero(timesSignOf(exponentialWhenLarge(SLEEF(sinh, u10, size), size, -1), x), x);
}

ALWAYS_INLINE Doubles longAsinh(Doubles x) {
  Doubles size = magnitude(x);
  return linearNearZero(timesSignOf(logarithmicWhenLarge(SLEEF(asinh, u10, size), size, 1), x), x);
}

/// SLEEF's quotient loses bits near either end of the range.
ALWAYS_INLINE Doubles longAtan2(Doubles y, Doubles x) {
  Doubles sum = magnitude(x) + magnitude(y);
  Mask isHuge = (magnitude(x) > 0x1p500) & (magnitude(y) > 0x1p-500);
  Doubles scale = pick(isHuge, splat(0x1p-200), pick(sum < 0x1p-500, splat(0x1p200), splat(1)));
  Doubles angle = SLEEF(atan2, u10, y * scale, x * scale);
  return UNLESS(angle, (magnitude(angle) < 0x1p-60) & (x > 0), y / x);
}

#define FOR_EACH_FUNCTION(DO)                                                                      \
  DO(acos, SLEEF(acos, u35, x), SLEEF(acos, u10, x))                                               \
  DO(acosh, shortAcosh(x), logarithmicWhenLarge(SLEEF(acosh, u10, x), x, 1))                       \
  DO(asin, SLEEF(asin, u35, x), SLEEF(asin, u10, x))                                               \
  DO(asinh, shortAsinh(x), longAsinh(x))                                                           \
  DO(atan, SLEEF(atan, u35, x), SLEEF(atan, u10, x))                                               \
  DO(atan2, SLEEF(atan2, u35, x, Y(F32)), longAtan2(x, Y(F64)))                                    \
  DO(atanh, shortAtanh(x), linearNearZero(SLEEF(atanh, u10, x), x))                                \
  DO(cbrt, SLEEF(cbrt, u35, x), SLEEF(cbrt, u10, x))                                               \
  DO(cos, SLEEF(cos, u35, x), SLEEF(cos, u10, x))                                                  \
  DO(cosh, shortCosh(x), exponentialWhenLarge(SLEEF(cosh, u10, x), magnitude(x), -1))              \
  DO(exp, shortExp(x), exponentialWhenLarge(SLEEF(exp, u10, x), x, 0))                             \
  DO(exp2, shortExp(M_LN2 *x), SLEEF(exp2, u10, x))                                                \
  DO(expm1, shortExpm1(x), exponentialWhenLarge(SLEEF(expm1, u10, x), x, 0))                       \
  DO(log, shortLog(x), SLEEF(log, u10, x))                                                         \
  DO(log10, shortLog(x) * M_LOG10E, SLEEF(log10, u10, x))                                          \
  DO(log1p, shortLog1p(x), longLog1p(x))                                                           \
  DO(log2, shortLog(x) * M_LOG2E, SLEEF(log2, u10, x))                                             \
  DO(sin, SLEEF(sin, u35, x), SLEEF(sin, u10, x))                                                  \
  DO(sinh, shortSinh(x), longSinh(x))                                                              \
  DO(tan, SLEEF(tan, u35, x), linearNearZero(SLEEF(tan, u10, x), x))                               \
  DO(tanh, shortTanh(x), linearNearZero(SLEEF(tanh, u10, x), x))
FOR_EACH_FUNCTION(FUNCTION_KERNELS)

DEFINE_ADDER(addTranscendentalKernels) { FOR_EACH_FUNCTION(ADD_FUNCTION_KERNELS) }
