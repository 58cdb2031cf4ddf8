// Powers and cube roots of floats, and their remainders.

#include "passes/eval/kernels/double_double.h"
#include "passes/eval/libm.h"

/// For an x that is not negative.
ALWAYS_INLINE Doubles wholePart(Doubles x) {
  Doubles nearest = x + 0x1p52 - 0x1p52;
  return pick(x < 0x1p52, nearest - pick(nearest > x, splat(1), splat(0)), x);
}

/// |x|^y from `power`, which is right where |x| is ordinary.
ALWAYS_INLINE Doubles withSpecialBases(Doubles power, Doubles size, Doubles y) {
  Doubles limit = pick((size > 1) ^ (y < 0), splat(INFINITY), splat(0));
  power = pick(isOrdinary(size), power, pick((size != size) | (y != y), splat(NAN), limit));
  return pick((size == 1) | (y == 0), splat(1), power);
}

static Doubles withAnyBase(Doubles power, Doubles x, Doubles y) {
  Doubles half = magnitude(y) / 2, parity = half - wholePart(half);
  Doubles result = withSpecialBases(power, magnitude(x), y);
  result = pick(parity == 0.5, timesSignOf(result, x), result);
  Mask isFraction = wholePart(magnitude(y)) < magnitude(y);
  return pick(((x < 0) & isFinite(x) & isFraction) | ((x == -1) & (y != y)), splat(NAN), result);
}

ALWAYS_INLINE Doubles shortPow(Doubles x, Doubles y) {
  Doubles size = magnitude(x), nearest = nearestPower(size);
  Doubles power = shortExp(y * logarithmNear(size, nearest, size - nearest));
  return UNLESS(power, ~(isOrdinary(x) & isFinite(y)), withAnyBase(power, x, y));
}

/// For an ordinary x, and an exponent that cannot make a product overflow.
ALWAYS_INLINE Doubles ordinaryPow(Doubles x, DoubleDouble y) {
  return roundedExp(ddMultiply(y, logarithmTo(TO_68_BITS, ddOf(x), splat(0))));
}

ALWAYS_INLINE Doubles longPow(Doubles x, Doubles y) {
  Doubles power = ordinaryPow(magnitude(x), ddOf(clamp(y, 0x1p100)));
  return UNLESS(power, ~(isOrdinary(x) & isFinite(y)), withAnyBase(power, x, y));
}

/// Squares are by far the commonest powers, and a product rounds them exactly.
#define SQUARE_OR(power, x, y) (any((y) != 2) ? pick((y) == 2, (x) * (x), power(x, y)) : (x) * (x))

static Doubles powerByLogarithm(Doubles size, Mask n) {
  const int64_t lowHalf = UINT32_MAX;
  DoubleDouble exponent = exactSum(__builtin_convertvector(n & ~lowHalf, Doubles),
                                   __builtin_convertvector(n & lowHalf, Doubles));
  return withSpecialBases(ordinaryPow(size, exponent), size, exponent.high);
}

/// Squaring multiplies the error by the exponent, so it serves only small ones.
ALWAYS_INLINE Doubles integerPower(Doubles x, const void *exponents) {
  enum { LARGEST_SQUARED = 255 };
  Mask n;
  memcpy(&n, exponents, sizeof n);
  Mask isNegative = n < 0;
  Bits steps = integerMagnitude(n);
  DoubleDouble factor = ddOf(magnitude(x)), one = ddConstant(1, 0);
  DoubleDouble power = ddPick((n & 1) != 0, factor, one);
  for (Bits rest = (steps & LARGEST_SQUARED) >> 1; any(rest != 0); rest >>= 1) {
    factor = ddMultiply(factor, factor);
    power = ddPick((rest & 1) != 0, ddMultiply(power, factor), power);
  }
  Doubles result = power.high;
  Mask isInRange = ((result > 0x1p-900) & (result < 0x1p900)) | ((x == 0) & ~isNegative);
  if (any(isNegative))
    result = pick(isNegative, ddDivide(one, power).high, result);
  Mask isDoubtful = ~isInRange | ((steps & ~(uint64_t)LARGEST_SQUARED) != 0);
  if (any(isDoubtful))
    result = pick(isDoubtful, powerByLogarithm(magnitude(x), n), result);
  return timesSignOf(result, (Doubles)((Bits)x & (Bits)n << 63));
}

/// x^(-1/3) to 16 bits, for a normal x above 0.
ALWAYS_INLINE Doubles inverseCubeRoot(Doubles x) {
  // A float's bits are nearly its logarithm, so a third of them is within 4% of the root.
  const double bias = (4. / 3 * F64_BIAS - 1. / 15) * 0x1p20;
  Doubles high = (Doubles)((Bits)x >> 32 | (Bits)splat(ROUNDER)) - ROUNDER;
  Doubles guess = (Doubles)((Bits)fused(high, splat(-1. / 3), splat(ROUNDER + bias)) << 32);
  Doubles error = fused(-x * guess, guess * guess, splat(1));
  return guess * POLYNOMIAL(error, 1, 1. / 3, 2. / 9, 14. / 81);
}

/// To 43 bits, and with `isLong` to an f64's.
ALWAYS_INLINE Doubles cubeRoot(Doubles x, bool isLong) {
  Doubles size = magnitude(x), inverse = inverseCubeRoot(size), root = size * inverse * inverse;
  root *= POLYNOMIAL(fused(-root, inverse, splat(1)), 1, 2. / 3, 5. / 9);
  if (isLong) {
    DoubleDouble square = exactProduct(root, root);
    Doubles rest = fused(-square.low, root, fused(-square.high, root, size));
    root = fused(rest, inverse * inverse * (1. / 3), root);
  }
  Mask isExtreme = ~((size < 0x1p900) & ((size > 0x1p-900) | (size == 0)));
  return UNLESS(timesSignOf(root, x), isExtreme, SLEEF(cbrt, u10, x));
}

/// A remainder is exact, so the C library's is the same everywhere. It takes the large quotients.
ALWAYS_INLINE Doubles truncatedRemainder(Doubles x, Doubles y) {
  Doubles dividend = magnitude(x), divisor = magnitude(y), quotient = dividend / divisor;
  // The quotient may have been rounded up to a whole number.
  Doubles rest = fused(-wholePart(quotient), divisor, dividend);
  Doubles result = timesSignOf(pick(rest < 0, rest + divisor, rest), x);
  Mask isDoubtful = ~((quotient < 0x1p52) & isFinite(y));
  for (int i = any(isDoubtful) ? 0 : WIDTH; i < WIDTH; ++i)
    if (isDoubtful[i])
      result[i] = fmod(x[i], y[i]);
  return result;
}

#define FOR_EACH_FUNCTION(DO)                                                                      \
  DO(cbrt, cubeRoot(x, false), cubeRoot(x, true))                                                  \
  DO(pow, SQUARE_OR(shortPow, x, Y(F32)), SQUARE_OR(longPow, x, Y(F64)))                           \
  DO(fmod, truncatedRemainder(x, Y(F32)), truncatedRemainder(x, Y(F64)))
FOR_EACH_FUNCTION(FUNCTION_KERNELS)

VECTOR_KERNEL(integerPowerF32, F32, S64, integerPower(x, (const S64 *)second + i))
VECTOR_KERNEL(integerPowerF64, F64, S64, integerPower(x, (const S64 *)second + i))

DEFINE_ADDER(addPowerKernels) {
  FOR_EACH_FUNCTION(ADD_FUNCTION_KERNELS)
  LANES(OP_FLOAT_POWER_INTEGER, F32, F32) = integerPowerF32;
  LANES(OP_FLOAT_POWER_INTEGER, F64, F64) = integerPowerF64;
}
