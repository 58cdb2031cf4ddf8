// Powers of floats, and their remainders.

#include "passes/eval/kernels/double_double.h"
#include "passes/eval/libm.h"

/// For an x that is not negative.
ALWAYS_INLINE Doubles wholePart(Doubles x) {
  Doubles nearest = x + 0x1p52 - 0x1p52;
  return pick(x < 0x1p52, nearest - pick(nearest > x, splat(1), splat(0)), x);
}

ALWAYS_INLINE Doubles shortPow(Doubles x, Doubles y) {
  Doubles size = magnitude(x), half = magnitude(y) / 2, parity = half - wholePart(half);
  Doubles result = pick((size == 1) | (y == 0), splat(1), shortExp(y * shortLog(size)));
  result = pick(parity == 0.5, timesSignOf(result, x), result);
  Mask isFraction = (parity != 0.5) & (parity > 0);
  return pick(((x < 0) & isFinite(x) & isFraction) | ((x == -1) & (y != y)), splat(NAN), result);
}

/// For a finite x above 0, and an exponent below 2^64.
static Doubles carefulPow(Doubles x, DoubleDouble y) {
  return roundedExp(ddMultiply(y, ddLog(ddOf(x), splat(0))), 0);
}

/// SLEEF's overflows a little before the result does.
ALWAYS_INLINE Doubles longPow(Doubles x, Doubles y) {
  Doubles result = SLEEF(pow, u10, x, y);
  Mask isEarly = (magnitude(result) == INFINITY) & isFinite(x) & (x != 0) & (magnitude(y) < 0x1p64);
  if (!any(isEarly))
    return result;
  return pick(isEarly, timesSignOf(carefulPow(magnitude(x), ddOf(y)), result), result);
}

/// Squares are by far the commonest powers, and a product rounds them exactly.
#define SQUARE_OR(power, x, y) (any((y) != 2) ? pick((y) == 2, (x) * (x), power(x, y)) : (x) * (x))

static Doubles powerByLogarithm(Doubles size, Mask n) {
  const int64_t lowHalf = UINT32_MAX;
  DoubleDouble exponent = exactSum(__builtin_convertvector(n & ~lowHalf, Doubles),
                                   __builtin_convertvector(n & lowHalf, Doubles));
  return pick(isFinite(size) & (size != 0), carefulPow(size, exponent),
              SLEEF(pow, u10, size, exponent.high));
}

/// Squaring multiplies the error by the exponent, so it serves only small ones.
ALWAYS_INLINE Doubles integerPower(Doubles x, const void *exponents) {
  enum { LARGEST_SQUARED = 255 };
  Mask n;
  memcpy(&n, exponents, sizeof n);
  Mask isNegative = n < 0;
  Bits steps = ((Bits)n ^ (Bits)isNegative) - (Bits)isNegative;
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
