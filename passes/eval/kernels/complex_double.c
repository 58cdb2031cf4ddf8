// The functions of complex numbers with f64 parts, computed in double-double.

#include "passes/eval/kernels/double_double.h"

#define Part F64
#define LOAD_PARTS loadF64
#define STORE_PARTS storeF64
#define FROM_LIBRARY complexLibmF64

#define Wide DoubleDouble
#define WideExponential LongExponential
#define WIDE(name) dd##name
#define ddRounded(x) ((x).high)

static inline DoubleDouble ddTimesPowerOfTwo(DoubleDouble x, Doubles n) {
  return (DoubleDouble){timesPowerOfTwo(x.high, n), timesPowerOfTwo(x.low, n)};
}

/// log(1 + x), for a 1 + x within a factor sqrt(2) of 1.
static DoubleDouble ddSmallLog1p(DoubleDouble x) {
  DoubleDouble parts = logarithmOfQuotient(ddDivide(x, ddPlus(x, splat(2))), TO_58_BITS);
  return normalised(parts.high, parts.low);
}

/// The sum of integers[i] * x^i and tail * x^count, divided by integers[0]. Only these first terms
/// of a series need more than an f64, and as integers their coefficients are exact.
static DoubleDouble ddSeries(DoubleDouble x, const double *integers, int count, Doubles tail) {
  DoubleDouble sum = ddOf(tail);
  for (int i = count - 1; i >= 0; --i)
    sum = ddPlus(ddMultiply(sum, x), splat(integers[i]));
  return ddDivide(sum, ddConstant(integers[0], 0));
}

/// How far a finite angle of at least 1 is past a whole turn, in units of 2^-128 turns.
static U128 partOfTurn(double angle) {
  static const uint64_t words[] = {TURNS_PER_RADIAN};
  // The angle is significand * 2^exponent, so the earlier bits of the constant give whole turns.
  int exponent = (int)(bitsOfF64(fabs(angle)) >> F64_MANTISSA) - F64_BIAS - F64_MANTISSA;
  uint64_t significand = (uint64_t)ldexp(fabs(angle), -exponent), window[3];
  int first = (exponent + 64) / 64, offset = (exponent + 64) % 64;
  for (int i = 0; i < 3; ++i)
    window[i] = (uint64_t)(((U128)words[first + i] << 64 | words[first + i + 1]) << offset >> 64);
  U128 part = ((U128)(significand * window[0]) << 64) + (U128)significand * window[1] +
              ((U128)significand * window[2] >> 64);
  return angle < 0 ? -part : part;
}

/// The angle less the nearest multiple of pi/2. The low bits of `*quadrant` count that multiple.
static DoubleDouble reduceAngle(DoubleDouble x, Bits *quadrant) {
  Doubles n = nearestInteger(x.high * M_2_PI);
  *quadrant = (Bits)(n + ROUNDER);
  DoubleDouble whole = exactProduct(n, splat(M_PI_2));
  DoubleDouble r = ddAdd(exactSum(x.high, -whole.high), exactSum(x.low, -whole.low));
  r = ddPlus(ddSubtract(r, exactProduct(n, splat(HALF_PI_LOW))), n * 0x1.f1976b7ed8fbcp-110);
  // Three parts of pi/2 are too few for a huge angle.
  Mask isHuge = (magnitude(x.high) > 0x1p30) & isFinite(x.high);
  if (!any(isHuge))
    return r;
  DoubleDouble rest = ddConstant(0, 0);
  for (int lanes = bitsOfMask(isHuge); lanes; lanes &= lanes - 1) {
    int i = __builtin_ctz((unsigned)lanes);
    U128 part = partOfTurn(x.high[i]);
    uint64_t nearest = (uint64_t)((part + ((U128)1 << 125)) >> 126);
    S128 past = (S128)(part - ((U128)nearest << 126));
    (*quadrant)[i] = nearest;
    rest.high[i] = (double)past;
    rest.low[i] = (double)(past - (S128)rest.high[i]);
  }
  rest = ddMultiply(ddScale(rest, splat(0x1p-126)), ddConstant(M_PI_2, HALF_PI_LOW));
  // Only a power has a low part, and with a large one its angle has no correct bit left.
  return ddPick(isHuge, ddPlus(rest, clamp(x.low, 0x1p-10)), r);
}

static void ddSineAndCosine(DoubleDouble x, DoubleDouble *sine, DoubleDouble *cosine) {
  Bits quadrant;
  DoubleDouble r = reduceAngle(x, &quadrant);
  // Both series are in -r^2.
  static const double sineFirst[] = {5040, 840, 42, 1}, cosineFirst[] = {40320, 20160, 1680, 56, 1};
  DoubleDouble s = ddScale(ddMultiply(r, r), splat(-1));
  Doubles sineTail = POLYNOMIAL(s.high, 1. / 72, 1. / 7920, 1. / 1235520, 1. / 259459200,
                                1. / 70572902400, 1. / 24135932620800, 1. / 10137091700736000);
  Doubles cosineTail = POLYNOMIAL(s.high, 1. / 90, 1. / 11880, 1. / 2162160, 1. / 518918400,
                                  1. / 158789030400, 1. / 60339831552000);
  DoubleDouble odd = ddMultiply(r, ddSeries(s, sineFirst, COUNT_OF(sineFirst), sineTail));
  DoubleDouble even = ddSeries(s, cosineFirst, COUNT_OF(cosineFirst), cosineTail);

  Mask isTurned = (quadrant & 1) != 0;
  *sine = ddScale(ddPick(isTurned, even, odd), timesSignOf(splat(1), (Doubles)(quadrant << 62)));
  *cosine =
      ddScale(ddPick(isTurned, odd, even), timesSignOf(splat(1), (Doubles)((quadrant + 1) << 62)));
}

/// One Newton step from SLEEF's angle.
static DoubleDouble ddAtan2(DoubleDouble y, DoubleDouble x) {
  Doubles guess = SLEEF(atan2, u35, y.high, x.high);
  DoubleDouble sine, cosine;
  ddSineAndCosine(ddOf(guess), &sine, &cosine);
  Doubles across = ddSubtract(ddMultiply(y, cosine), ddMultiply(x, sine)).high;
  return exactSum(guess, across / (x.high * cosine.high + y.high * sine.high));
}

#include "passes/eval/kernels/complex_formulas.h"

DEFINE_ADDER(addDoubleComplexKernels) { LANES(OP_COMPLEX_LIBM, U128, U128) = complexLanes; }
