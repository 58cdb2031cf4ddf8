// Rounds vectors of f32 to narrower floats, and moves them to and from narrower lanes.

#ifndef PRERUN_EVAL_KERNELS_NARROW_VECTORS_H
#define PRERUN_EVAL_KERNELS_NARROW_VECTORS_H

#include "passes/eval/kernels/registers.h"

enum { FLOATS_IN_VECTOR = VECTOR_BYTES / sizeof(float) };

static const uint32_t signBit = 0x80000000;

ALWAYS_INLINE Floats splat(float x) { return x - (Floats){0}; }

/// The upper half of each lane becomes the nearest bf16. A NaN must have no low bits.
ALWAYS_INLINE Bits roundUpperHalves(Floats x) { return (Bits)x + 0x7fff + ((Bits)x >> 16 & 1); }

/// A NaN must have no low bits, like one that comes from bf16 numbers.
ALWAYS_INLINE Floats nearestBFloat(Floats x) { return (Floats)(roundUpperHalves(x) & 0xffff0000); }

/// The larger of |x| and `least`.
ALWAYS_INLINE Floats magnitudeAtLeast(Floats x, float least) {
#if VECTOR_BYTES == 64
  enum { LARGER_MAGNITUDE_WITHOUT_SIGN = 0xb };
  return _mm512_range_ps(x, splat(least), LARGER_MAGNITUDE_WITHOUT_SIGN);
#elif defined(__SSE2__)
  return INTRINSIC(max_ps)((Floats)((Bits)x & ~signBit), splat(least));
#else
  Bits magnitude = (Bits)x & ~signBit, isAbove = (Bits)((Floats)magnitude > least);
  return (Floats)((magnitude & isAbove) | ((Bits)splat(least) & ~isAbove));
#endif
}

ALWAYS_INLINE Floats nearestHalf(Floats x) {
#ifdef __F16C__
  return INTRINSIC(cvtph_ps)(INTRINSIC(cvtps_ph)(x, _MM_FROUND_TO_NEAREST_INT));
#else
  // The aligner's last place is that of the f16. What is too large for f16 is made too large for
  // f32.
  enum { TIMES_3_SHIFTED_12 = 13 << 23 | 1 << 22 };
  Floats binade = magnitudeAtLeast((Floats)((Bits)x & F32_INFINITY), 0x1p-14F);
  Floats aligner = (Floats)((Bits)binade + TIMES_3_SHIFTED_12);
  Floats rounded = ((x + aligner) - aligner) * 0x1p112F * 0x1p-112F;
  return (Floats)((Bits)rounded | ((Bits)x & signBit));
#endif
}

#ifdef __AVX2__

// A vector's worth of lanes of two bytes, and of one.
#if VECTOR_BYTES == 64
#define LOAD_SHORTS(from) _mm256_loadu_si256((const void *)(from))
#define STORE_SHORTS(to, lanes) _mm256_storeu_si256((void *)(to), lanes)
#define LOAD_BYTES(from) _mm_loadu_si128((const void *)(from))
#else
#define LOAD_SHORTS(from) _mm_loadu_si128((const void *)(from))
#define STORE_SHORTS(to, lanes) _mm_storeu_si128((void *)(to), lanes)
#define LOAD_BYTES(from) _mm_loadu_si64(from)
#endif

ALWAYS_INLINE Signed areNans(Floats x) { return (Signed)((Bits)x & ~signBit) > F32_INFINITY; }

ALWAYS_INLINE bool eitherHasNan(Floats a, Floats b) {
#if VECTOR_BYTES == 64
  return __builtin_expect(_mm512_cmp_ps_mask(a, b, _CMP_UNORD_Q) != 0, 0);
#else
  return __builtin_expect(_mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_UNORD_Q)) != 0, 0);
#endif
}

ALWAYS_INLINE bool hasAnyBit(Bits x) {
#if VECTOR_BYTES == 64
  return _mm512_test_epi32_mask((Packed)x, (Packed)x) != 0;
#else
  return !_mm256_testz_si256((Packed)x, (Packed)x);
#endif
}

/// A packing instruction alternates its operands in each group. This undoes one of them.
ALWAYS_INLINE Bits afterOnePack(Packed lanes) {
#if VECTOR_BYTES == 64
  return (Bits)_mm512_permutexvar_epi64((Packed)(Longs){0, 2, 4, 6, 1, 3, 5, 7}, lanes);
#else
  return (Bits)_mm256_permute4x64_epi64(lanes, _MM_SHUFFLE(3, 1, 2, 0));
#endif
}

ALWAYS_INLINE Bits afterTwoPacks(Packed lanes) {
#if VECTOR_BYTES == 64
  return (Bits)_mm512_permutexvar_epi32(
      (Packed)(Bits){0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15}, lanes);
#else
  return (Bits)_mm256_permutevar8x32_epi32(lanes, (Packed)(Bits){0, 4, 1, 5, 2, 6, 3, 7});
#endif
}

ALWAYS_INLINE Floats loadHalves(const void *from) { return INTRINSIC(cvtph_ps)(LOAD_SHORTS(from)); }

ALWAYS_INLINE Floats loadBFloats(const void *from) {
  return (Floats)((Bits)INTRINSIC(cvtepu16_epi32)(LOAD_SHORTS(from)) << 16);
}

/// Makes the NaNs quiet and clears their low bits, as rounding to bf16 needs.
ALWAYS_INLINE void shortenNans(Floats *a, Floats *b) {
  if (!eitherHasNan(*a, *b))
    return;
  Floats *both[] = {a, b};
  UNROLLED for (int i = 0; i < 2; ++i) {
    Bits bits = (Bits)*both[i], isNan = (Bits)areNans(*both[i]);
    *both[i] = (Floats)((bits | (isNan & F32_QUIET)) & ~(isNan >> 16));
  }
}

// Each of these stores two vectors.

ALWAYS_INLINE void storeHalves(char *to, Floats a, Floats b) {
  STORE_SHORTS(to, INTRINSIC(cvtps_ph)(a, _MM_FROUND_TO_NEAREST_INT));
  STORE_SHORTS(to + VECTOR_BYTES / 2, INTRINSIC(cvtps_ph)(b, _MM_FROUND_TO_NEAREST_INT));
}

ALWAYS_INLINE void storeBFloats(char *to, Floats a, Floats b) {
  shortenNans(&a, &b);
  storeVector(to, afterOnePack(INTRINSIC(packus_epi32)((Packed)(roundUpperHalves(a) >> 16),
                                                       (Packed)(roundUpperHalves(b) >> 16))));
}

ALWAYS_INLINE void storeShorts(char *to, Floats a, Floats b) {
  storeVector(to, afterOnePack(INTRINSIC(packs_epi32)(INTRINSIC(cvttps_epi32)(a),
                                                      INTRINSIC(cvttps_epi32)(b))));
}

#endif // __AVX2__

#endif // PRERUN_EVAL_KERNELS_NARROW_VECTORS_H
