// The circular functions and their inverses. An f32 is computed in f64, and then rounded. SLEEF's
// functions with a bound of 1 ULP give most f64 results, and take the rare arguments of the others.

#include "passes/eval/kernels/double_double.h"
#include "passes/eval/libm.h"

/// x - n pi, for an x below LARGEST_ANGLE.
ALWAYS_INLINE Doubles lessHalfTurns(Doubles x, Doubles n) {
  return fused(n, splat(-2 * HALF_PI_LOW), fused(n, splat(-M_PI), x));
}
#define LARGEST_ANGLE 0x1p30
#define OR_SLEEF(name, result, x) UNLESS(result, magnitude(x) > LARGEST_ANGLE, SLEEF(name, u35, x))

/// sin(x + phase * pi).
ALWAYS_INLINE Doubles shiftedSine(Doubles x, double phase) {
  Doubles rounded = fused(x, splat(M_1_PI), splat(phase)) + ROUNDER;
  Doubles r = lessHalfTurns(x, rounded - ROUNDER - phase);
  return timesSignOf(r * POLYNOMIAL(r * r, SHORT_SIN), (Doubles)((Bits)rounded << 63));
}

/// By a convergent of Lambert's continued fraction.
ALWAYS_INLINE Doubles shortTan(Doubles x) {
  Doubles rounded = fused(x, splat(M_2_PI), splat(ROUNDER));
  Doubles r = lessHalfTurns(x, (rounded - ROUNDER) / 2), z = r * r;
  Doubles odd = r * POLYNOMIAL(z, 10395, -1260, 21), even = POLYNOMIAL(z, 10395, -4725, 210, -1);
  Mask isTurned = ((Bits)rounded & 1) != 0;
  return pick(isTurned, -even, odd) / pick(isTurned, odd, even);
}

/// asin(|x|) where `isCentral`, and elsewhere acos(|x|).
ALWAYS_INLINE Doubles smallerAngle(Doubles x, Mask isCentral) {
  Doubles z = pick(isCentral, x * x, 0.5 - magnitude(x) / 2);
  return pick(isCentral, magnitude(x), 2 * squareRoot(z)) * POLYNOMIAL(z, SHORT_ASIN);
}

ALWAYS_INLINE Doubles shortAsin(Doubles x) {
  Mask isCentral = magnitude(x) < 0.5;
  Doubles angle = smallerAngle(x, isCentral);
  return timesSignOf(pick(isCentral, angle, M_PI_2 - angle), x);
}

ALWAYS_INLINE Doubles shortAcos(Doubles x) {
  Mask isCentral = magnitude(x) < 0.5;
  Doubles angle = timesSignOf(smallerAngle(x, isCentral), x);
  return pick(isCentral, M_PI_2 - angle, pick(x < 0, M_PI + angle, angle));
}

/// atan2(|y|, x) is eighths * pi/4 + atan(above / below), where that quotient is at most tan(pi/8).
typedef struct {
  Doubles eighths;
  DoubleDouble above, below;
} Sector;

ALWAYS_INLINE Sector sectorOf(Doubles y, Doubles x) {
  Mask isSteep = magnitude(y) > magnitude(x);
  Doubles small = pick(isSteep, magnitude(x), magnitude(y));
  Doubles large = pick(isSteep, magnitude(y), magnitude(x));
  Mask isDiagonal = small > (M_SQRT2 - 1) * large;
  Doubles eighths = pick(isDiagonal, splat(1), pick(isSteep, splat(2), splat(0)));
  Doubles sign = timesSignOf(pick(isSteep, splat(-1), splat(1)), x);
  DoubleDouble above = ddPick(isDiagonal, normalised(-large, small), ddOf(small));
  return (Sector){pick((Mask)x < 0, 4 - eighths, eighths), ddScale(above, sign),
                  ddPick(isDiagonal, normalised(large, small), ddOf(large))};
}

ALWAYS_INLINE Doubles shortAtan2(Doubles y, Doubles x) {
  Sector sector = sectorOf(y, x);
  Doubles t = sector.above.high / sector.below.high, z = t * t;
  Doubles angle = fused(t * z, POLYNOMIAL(z, SHORT_ATAN), fused(sector.eighths, splat(M_PI_4), t));
  // Two zeros or two infinities have no quotient.
  return UNLESS(timesSignOf(angle, y), t != t, SLEEF(atan2, u35, y, x));
}

/// SLEEF's quotient loses bits near either end of the range.
static Doubles extremeAtan2(Doubles y, Doubles x) {
  Doubles sum = magnitude(x) + magnitude(y);
  Mask isHuge = (magnitude(x) > 0x1p500) & (magnitude(y) > 0x1p-500);
  Doubles scale = pick(isHuge, splat(0x1p-200), pick(sum < 0x1p-500, splat(0x1p200), splat(1)));
  Doubles angle = SLEEF(atan2, u10, y * scale, x * scale);
  return pick((magnitude(angle) < 0x1p-60) & (x > 0), y / x, angle);
}

ALWAYS_INLINE Doubles longAtan2(Doubles y, Doubles x) {
  Sector sector = sectorOf(y, x);
  DoubleDouble t = ddDivide(sector.above, sector.below);
  Doubles z = t.high * t.high;
  Doubles tail = fused(t.high * z, POLYNOMIAL(z, LONG_ATAN), fused(-t.low, z, t.low));
  // pi/4 ends in zeros, so its small multiples are exact.
  DoubleDouble sum = normalised(sector.eighths * M_PI_4, t.high);
  Doubles angle = sum.high + (fused(sector.eighths, splat(HALF_PI_LOW / 2), sum.low) + tail);
  Mask isModerate = (sector.below.high > 0x1p-400) & (sector.below.high < 0x1p400) &
                    ((magnitude(y) > 0x1p-500) | (y == 0));
  return UNLESS(timesSignOf(angle, y), ~isModerate, extremeAtan2(y, x));
}

/// Near 0 it rounds to x, which SLEEF's can miss.
ALWAYS_INLINE Doubles longTan(Doubles x) {
  return pick(magnitude(x) < 0x1p-28, x, SLEEF(tan, u10, x));
}

#define FOR_EACH_FUNCTION(DO)                                                                      \
  DO(acos, shortAcos(x), SLEEF(acos, u10, x))                                                      \
  DO(asin, shortAsin(x), SLEEF(asin, u10, x))                                                      \
  DO(atan, shortAtan2(x, splat(1)), longAtan2(x, splat(1)))                                        \
  DO(atan2, shortAtan2(x, Y(F32)), longAtan2(x, Y(F64)))                                           \
  DO(cos, OR_SLEEF(cos, shiftedSine(x, 0.5), x), SLEEF(cos, u10, x))                               \
  DO(sin, OR_SLEEF(sin, shiftedSine(x, 0), x), SLEEF(sin, u10, x))                                 \
  DO(tan, OR_SLEEF(tan, shortTan(x), x), longTan(x))
FOR_EACH_FUNCTION(FUNCTION_KERNELS)

DEFINE_ADDER(addTrigonometricKernels) { FOR_EACH_FUNCTION(ADD_FUNCTION_KERNELS) }
