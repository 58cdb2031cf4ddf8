// Vector forms of f32 sin, cos and exp that give libm's very bits. Each estimates in f64 what libm
// holds before its last rounding. That settles all but a few lanes, and those ask libm.

#include "passes/eval/lanes.h"
#include "passes/eval/libm.h"

#include <float.h>
#include <math.h>

/// Adding this leaves the nearest integer in the low bits.
#define ROUNDER 0x1.8p52

/// Each estimate is a NaN where it cannot tell.
ALWAYS_INLINE double sineAfterQuarterTurns(double x, uint64_t turns) {
  // The first part of pi/2 is so short that its multiples are exact.
  const double twoOverPi = 0x1.45f306dc9c883p-1, high = 0x1.921fb5p0, low = 0x1.110b4611a6263p-26;
  double shifted = x * twoOverPi + ROUNDER, n = shifted - ROUNDER;
  double r = x - n * high - n * low, square = r * r;
  // glibc's coefficients, so that its error of up to 0.06 of the last place is here too.
  double sine = r + r * square *
                        (-0x1.555545995a603p-3 +
                         square * (0x1.1107605230bc4p-7 + square * -0x1.994eb3774cf24p-13));
  double cosine =
      1 + square * (-0x1.ffffffd0c621cp-2 +
                    square * (0x1.55553e1068f19p-5 +
                              square * (-0x1.6c087e89a359dp-10 + square * 0x1.99343027bf8c3p-16)));
  uint64_t quadrant = bitsOfF64(shifted) + turns, isOdd = 0 - (quadrant & 1);
  uint64_t bits = ((bitsOfF64(cosine) & isOdd) | (bitsOfF64(sine) & ~isOdd)) ^ quadrant >> 1 << 63;
  // Near a zero the rest is inexact, and between two quadrants libm may take the other.
  bool isSure = (fabs(x) < 0x1p28) & ((square > 0x1p-22) | (n == 0)) & (square < 0.6168);
  return isSure ? fromBitsF64(bits) : NAN;
}

ALWAYS_INLINE double sinEstimate(double x) { return sineAfterQuarterTurns(x, 0); }
ALWAYS_INLINE double cosEstimate(double x) { return sineAfterQuarterTurns(x, 1); }

ALWAYS_INLINE double expEstimate(double x) {
  double shifted = x * M_LOG2E + ROUNDER, r = x - (shifted - ROUNDER) * M_LN2, square = r * r;
  double late = 1. / 24 + r * (1. / 120) +
                square * (1. / 720 + r * (1. / 5040) + square * (1. / 40320 + r * (1. / 362880)));
  double series = 1 + r + square * (1. / 2 + r * (1. / 6) + square * late);
  double scaled = fromBitsF64(bitsOfF64(series) + (bitsOfF64(shifted) << (DBL_MANT_DIG - 1)));
  return fabs(x) < 100 ? scaled : NAN;
}

/// `margin` bounds how far the estimate is from libm's, in units of f32's last place.
ALWAYS_INLINE void run(F32 *restrict out, const F32 *in, int64_t count, double (*estimate)(double),
                       float (*exact)(float), double margin) {
  enum { BATCH = 256 };
  const uint32_t unit = 1U << (DBL_MANT_DIG - FLT_MANT_DIG), reach = (uint32_t)(margin * unit);
  for (int batch; count > 0; in += batch, out += batch, count -= batch) {
    batch = (int)minInt(count, BATCH);
    double estimates[BATCH];
    uint8_t isDoubtful[BATCH];
    for (int i = 0; i < batch; ++i)
      estimates[i] = estimate(in[i]);
    for (int i = 0; i < batch; ++i) {
      float rounded = out[i] = (float)estimates[i];
      uint32_t fromTie = ((uint32_t)bitsOfF64(estimates[i]) - unit / 2 + reach) % unit;
      isDoubtful[i] = ((int32_t)fromTie <= (int32_t)(2 * reach)) | !(fabsf(rounded) > FLT_MIN);
    }
    for (uint8_t *at = isDoubtful; (at = memchr(at, 1, (size_t)(isDoubtful + batch - at))); ++at)
      out[at - isDoubtful] = exact(in[at - isDoubtful]);
  }
}

#define FOR_EACH_FUNCTION(FUNCTION) FUNCTION(sin, 0.001) FUNCTION(cos, 0.001) FUNCTION(exp, 0.004)

#define DEFINE_FUNCTION(name, margin)                                                              \
  static void name##Lanes(LANE_PARAMETERS) {                                                       \
    run(to, first, count, name##Estimate, name##f, margin);                                        \
  }
FOR_EACH_FUNCTION(DEFINE_FUNCTION)

#define ADD_FUNCTION(name, margin) kernels->libmF32[LIBM_##name] = name##Lanes;
DEFINE_ADDER(addTranscendentalKernels) { FOR_EACH_FUNCTION(ADD_FUNCTION) }
