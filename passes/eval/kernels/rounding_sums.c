#define AT_MOST_32_BYTES
#include "passes/eval/kernels/narrow_vectors.h"

enum { PARTS = ROUNDING_LANES / FLOATS_IN_VECTOR };

ALWAYS_INLINE Floats roundingError(Floats number, Rounding rounding) {
  Floats power = (Floats)((Bits)number & F32_INFINITY);
  Floats shift = magnitudeAtLeast(power, rounding.leastPower) * rounding.factor;
  return number + shift - shift - number;
}

static void addRoundingSums(double sums[NUM_SUMS], const float *weights, const float *update,
                            int64_t count, Rounding rounding) {
  Floats partial[NUM_SUMS][PARTS] = {0};
  for (int64_t first = 0; first < count; first += ROUNDING_LANES) {
    UNROLLED for (int64_t i = 0; i < PARTS; ++i) {
      Floats w = (Floats)loadVector((const char *)(weights + first + i * FLOATS_IN_VECTOR));
      Floats u = (Floats)loadVector((const char *)(update + first + i * FLOATS_IN_VECTOR));
      Floats merged = w + u, product = u * merged;
      partial[SUM_UPDATE][i] += u * u;
      partial[SUM_ANSWER][i] += u * w;
      partial[SUM_ERROR][i] += u * roundingError(merged, rounding);
      partial[SUM_PRODUCTS][i] += product * product;
    }
  }
  UNROLLED for (int sum = 0; sum < NUM_SUMS; ++sum) {
    float x[ROUNDING_LANES];
    memcpy(x, partial[sum], sizeof x);
    sums[sum] += (double)(x[0] + x[4] + (x[2] + x[6]) + (x[1] + x[5] + (x[3] + x[7])));
  }
}

DEFINE_ADDER(addRoundingKernels) { kernels->roundingSums = addRoundingSums; }
