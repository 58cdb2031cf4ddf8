// Vector forms of f32 sin, cos and exp that give libm's very bits. They compute in f64, which
// settles the rounding of most lanes; libm's own small error decides the rest, so those ask libm.

#include "passes/eval/kernels/lanes.h"
#include "passes/eval/libm.h"

#ifdef __AVX2__
#include <float.h>
#include <immintrin.h>
#include <math.h>

enum { VECTOR = 4, BATCH = 256, BITS_PAST_F32 = DBL_MANT_DIG - FLT_MANT_DIG };

/// `margin` is libm's error beyond half a unit in the last place, with room to spare.
static inline __attribute__((always_inline)) void run(F32 *restrict out, const F32 *in,
                                                      int64_t count, __m256d (*wide)(__m256d),
                                                      float (*exact)(float), double margin) {
  const uint32_t unit = 1U << BITS_PAST_F32, reach = (uint32_t)(margin * unit);
  while (count >= VECTOR) {
    int batch = (int)minInt(count - count % VECTOR, BATCH), numDoubtful = 0;
    double results[BATCH];
    uint8_t isDoubtful[BATCH], doubtful[BATCH] = {0};
    for (int i = 0; i < batch; i += VECTOR)
      _mm256_storeu_pd(results + i, wide(_mm256_cvtps_pd(_mm_loadu_ps((const void *)(in + i)))));
    for (int i = 0; i < batch; ++i) {
      float rounded = out[i] = (float)results[i];
      uint32_t fromTie = ((uint32_t)bitsOfF64(results[i]) - unit / 2 + reach) % unit;
      isDoubtful[i] =
          (fromTie <= 2 * reach) | !(fabsf(rounded) > FLT_MIN) | (fabsf(rounded) > FLT_MAX);
    }
    for (int i = 0; i < batch; ++i) {
      doubtful[numDoubtful] = (uint8_t)i;
      numDoubtful += isDoubtful[i];
    }
    for (int i = 0; i < numDoubtful; ++i)
      out[doubtful[i]] = exact(in[doubtful[i]]);
    in += batch;
    out += batch;
    count -= batch;
  }
  for (int64_t i = 0; i < count; ++i)
    out[i] = exact(in[i]);
}

#define FOR_EACH_FUNCTION(FUNCTION) FUNCTION(sin, 0.063) FUNCTION(cos, 0.063) FUNCTION(exp, 0.004)

// glibc's libmvec has these under the names of the x86 vector ABI.
#define DEFINE_FUNCTION(name, margin)                                                              \
  __m256d name##Vector(__m256d) __asm__("_ZGVdN4v_" #name);                                        \
  static void name##Lanes(LANE_PARAMETERS) { run(to, first, count, name##Vector, name##f, margin); }
FOR_EACH_FUNCTION(DEFINE_FUNCTION)

#define ADD_FUNCTION(name, margin) kernels->libmF32[libmRowOf(ref("math." #name))] = name##Lanes;
DEFINE_ADDER(addTranscendentalKernels){FOR_EACH_FUNCTION(ADD_FUNCTION)}
#else
DEFINE_ADDER(addTranscendentalKernels) { (void)kernels; }
#endif
