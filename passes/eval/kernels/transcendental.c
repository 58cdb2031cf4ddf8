// The exponential, logarithmic and hyperbolic functions. Apart from those of single_series.h, an
// f32 is computed in f64, and an f64 in double-double, and then rounded.

#include "passes/eval/kernels/double_double.h"
#include "passes/eval/kernels/single_series.h"
#include "passes/eval/libm.h"

ALWAYS_INLINE Doubles shortSinh(Doubles x) {
  Doubles excess = shortExpm1(magnitude(x));
  return timesSignOf((excess + excess / (excess + 1)) / 2, x);
}

ALWAYS_INLINE Doubles shortCosh(Doubles x) {
  Doubles half = shortExp(x) / 2;
  return half + 0.25 / half;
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

/// An odd function from its `result` at |x|. Near 0 each of these rounds to x.
ALWAYS_INLINE Doubles asOddFunction(Doubles result, Doubles x) {
  return pick(magnitude(x) < 0x1p-28, x, timesSignOf(result, x));
}

/// 2^-n, or something as negligible beside 1.
ALWAYS_INLINE Doubles inversePower(Doubles n) { return powerOfTwo(-atMost(n, splat(200))); }

ALWAYS_INLINE Doubles longExp2(Doubles x) {
  return roundedExp(ddMultiply(ddOf(clamp(x, 2000)), DD_LN2));
}

ALWAYS_INLINE Doubles longExpm1(Doubles x) {
  LongExponential e = ddSplitExponential(ddOf(atLeast(x, splat(-100))));
  Doubles scaled = ddPlus(significandOf(e), -inversePower(e.exponent)).high;
  Doubles nearZero = pick(x == 0, x, e.excess.high);
  return pick(e.exponent == 0, nearZero, timesPowerOfTwo(scaled, e.exponent));
}

/// (exp(|x|) + sign * exp(-|x|)) / 2.
ALWAYS_INLINE Doubles meanOfExponentials(Doubles x, double sign) {
  LongExponential e = ddSplitExponential(ddOf(magnitude(x)));
  DoubleDouble rising = significandOf(e);
  DoubleDouble falling = ddDivide(ddOf(sign * inversePower(2 * e.exponent)), rising);
  return timesPowerOfTwo(ddAdd(rising, falling).high, e.exponent - 1);
}

ALWAYS_INLINE Doubles longTanh(Doubles x) {
  LongExponential e = ddSplitExponential(ddOf(2 * magnitude(x)));
  DoubleDouble rising = significandOf(e);
  Doubles one = inversePower(e.exponent);
  return asOddFunction(ddDivide(ddPlus(rising, -one), ddPlus(rising, one)).high, x);
}

#define LOGARITHM(x) logarithmTo(TO_58_BITS, x, splat(0))

ALWAYS_INLINE Doubles longLogTimes(Doubles x, DoubleDouble factor) {
  return withSpecialLogarithms(ddMultiply(LOGARITHM(ddOf(x)), factor).high, x);
}

ALWAYS_INLINE Doubles longLog1p(Doubles x) {
  Doubles result = withSpecialLogarithms(LOGARITHM(exactSum(splat(1), x)).high, 1 + x);
  return pick(magnitude(x) < 0x1p-60, x, result);
}

/// log(x + sqrt(x^2 + addend)), for an x that is not negative.
ALWAYS_INLINE Doubles areaFunction(Doubles x, double addend) {
  DoubleDouble sum = ddPlus(ddSqrt(ddPlus(exactProduct(x, x), splat(addend))), x);
  // There the root is x, and the square may overflow.
  Mask isLarge = x > 0x1p100;
  sum = ddPick(isLarge, ddOf(x), sum);
  return withSpecialLogarithms(logarithmTo(TO_58_BITS, sum, pick(isLarge, splat(1), splat(0))).high,
                               sum.high);
}

ALWAYS_INLINE Doubles longAtanh(Doubles x) {
  Doubles size = magnitude(x);
  DoubleDouble quotient = ddDivide(normalised(splat(1), -size), normalised(splat(1), size));
  return asOddFunction(withSpecialLogarithms(LOGARITHM(quotient).high, 1 - size) / -2, x);
}

#define FOR_EACH_FUNCTION(DO)                                                                      \
  DO(acosh, shortAcosh(x), pick(x < 1, splat(NAN), areaFunction(x, -1)))                           \
  DO(asinh, shortAsinh(x), asOddFunction(areaFunction(magnitude(x), 1), x))                        \
  DO(atanh, shortAtanh(x), longAtanh(x))                                                           \
  DO(cosh, shortCosh(x), meanOfExponentials(x, 1))                                                 \
  DO(exp, shortExp(x), roundedExp(ddOf(x)))                                                        \
  DO(exp2, shortExp(M_LN2 *x), longExp2(x))                                                        \
  DO(expm1, shortExpm1(x), longExpm1(x))                                                           \
  DO(log, shortLog(x), withSpecialLogarithms(LOGARITHM(ddOf(x)).high, x))                          \
  DO(log10, shortLog(x) * M_LOG10E, longLogTimes(x, ddConstant(M_LOG10E, 0x1.95355baaafad3p-57)))  \
  DO(log2, shortLog(x) * M_LOG2E, longLogTimes(x, ddConstant(M_LOG2E, 0x1.777d0ffda0d24p-56)))     \
  DO(sinh, shortSinh(x), asOddFunction(meanOfExponentials(x, -1), x))
FOR_EACH_FUNCTION(FUNCTION_KERNELS)

LANE_KERNEL(log1pF32, F32, F32, F32, F32, singleLog1p(a[i]))
VECTOR_KERNEL(log1pF64, F64, F64, longLog1p(x))
LANE_KERNEL(tanhF32, F32, F32, F32, F32, singleTanh(a[i]))
VECTOR_KERNEL(tanhF64, F64, F64, longTanh(x))

DEFINE_ADDER(addTranscendentalKernels) {
  FOR_EACH_FUNCTION(ADD_FUNCTION_KERNELS)
  ADD_FUNCTION_KERNELS(log1p, )
  ADD_FUNCTION_KERNELS(tanh, )
}
