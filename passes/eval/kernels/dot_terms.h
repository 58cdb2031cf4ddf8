// How each DotKind adds one step's terms to a vector of sums.

#ifndef PRERUN_EVAL_KERNELS_DOT_TERMS_H
#define PRERUN_EVAL_KERNELS_DOT_TERMS_H

#include "passes/eval/kernels/narrow_vectors.h"

static const uint32_t signOfEachByte = 0x80808080;

/// The sum of the products of the two i16 halves of each lane.
ALWAYS_INLINE Bits multiplyPairs(Bits a, Bits b) {
#ifdef __SSE2__
  return (Bits)INTRINSIC(madd_epi16)((Packed)a, (Packed)b);
#else
  return (Bits)(((Signed)(a << 16) >> 16) * ((Signed)(b << 16) >> 16)) +
         (Bits)(((Signed)a >> 16) * ((Signed)b >> 16));
#endif
}

#ifdef __AVX512BW__
// Written as assembly, these need no build of their own. They run only if the CPU has them.

/// Adds the four products of each lane's unsigned bytes in `a` and signed ones in `b`.
ALWAYS_INLINE Bits addByteProducts(Bits sum, Bits a, Bits b) {
  __asm__("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
  return sum;
}

/// Two FMAs of bf16 numbers, first the upper halves of the lanes. Subnormals count as zeros.
ALWAYS_INLINE Floats addBFloatProducts(Floats sum, Bits a, Bits b) {
  __asm__("vdpbf16ps %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
  return sum;
}
#endif

/// For a product that is exact, so that it does not matter whether the CPU fuses the two.
ALWAYS_INLINE Floats addExactProduct(Floats sum, Floats a, Floats b) {
#ifdef __FMA__
  return INTRINSIC(fmadd_ps)(a, b, sum);
#else
  return sum + a * b;
#endif
}

/// x, rounded to even at 2^n times its last place, and multiplied by `scale`, which is 2^-n. The
/// product rounds x * scale at the last place of x, and the difference is exact.
ALWAYS_INLINE Floats roundAndScale(Floats x, float scale) { return x - x * (1 - scale); }

/// As roundAndScale for f16, with its subnormals. The product of two f16 numbers has an even
/// mantissa, so as its own aligner it leaves ties to go to even.
ALWAYS_INLINE Floats roundAndScaleHalfProduct(Floats product) {
  Floats aligner = magnitudeAtLeast(product, 0x1.8p-14F);
  return addExactProduct(aligner, product, splat(0x1p-13F)) - aligner;
}

/// The kernels for numbers in range hold their sums multiplied by this, as roundAndScale gives
/// them.
ALWAYS_INLINE float scaleOfSums(DotKind kind) {
  return kind == DOT_BF16_IN_RANGE ? 0x1p-32F : kind == DOT_F16_IN_RANGE ? 0x1p-26F : 1;
}

/// Each bf16 step scales its sum by 2^-16. In a round of this many steps only the first scales it
/// back up, and the right-hand factors are scaled to match. That frees the multipliers.
enum { BF16_ROUND = 4 };

/// Where a step is in its round, counted by the steps that follow it there.
typedef struct {
  bool isFirst;
  int following;
} Phase;

ALWAYS_INLINE float scaleOfRightFactors(int following) {
  return (float)((uint64_t)1 << 16 * following);
}

ALWAYS_INLINE int laneSize(DotKind kind) {
  return kind == DOT_COMPLEX_F64                                         ? 16
         : kind == DOT_I64 || kind == DOT_F64 || kind == DOT_COMPLEX_F32 ? 8
                                                                         : 4;
}

/// Whether each vector of right-hand factors comes with a second one, its companionOf.
ALWAYS_INLINE bool hasCompanion(DotKind kind) {
  return kind == DOT_BF16_IN_RANGE || kind == DOT_COMPLEX_F32 || kind == DOT_COMPLEX_F64;
}

/// For bf16, the factor of roundAndScale applied ahead, which is exact. Otherwise `b` times i.
ALWAYS_INLINE Bits companionOf(DotKind kind, Bits b) {
  if (kind == DOT_BF16_IN_RANGE)
    return (Bits)((Floats)b * (1 - 0x1p-16F));
  if (kind == DOT_COMPLEX_F32)
    return (Bits)(((Longs)b << 32 | (Longs)b >> 32) ^ signBit);
  Doubles turned = {0};
  UNROLLED for (int i = 0; i < VECTOR_BYTES / 8; ++i) {
    turned[i] = i % 2 ? ((Doubles)b)[i - 1] : -((Doubles)b)[i + 1];
  }
  return (Bits)turned;
}

ALWAYS_INLINE Floats addFloatTerm(DotKind kind, Phase phase, Floats sum, const F32 *left, Floats b,
                                  Floats companion) {
  Floats a = splat(*left);
  switch (kind) {
  case DOT_F32_FUSED:
    return addExactProduct(sum, a, b);
  case DOT_BF16:
    return nearestBFloat(sum + nearestBFloat(a * b));
  case DOT_F16:
    return nearestHalf(sum + nearestHalf(a * b));
  case DOT_BF16_IN_RANGE: {
    Floats term = addExactProduct(-(a * companion), a, b);
    if (!phase.isFirst)
      return roundAndScale(sum + term, 0x1p-16F);
    Floats upward = splat(0x1p16F * scaleOfRightFactors(phase.following));
    return roundAndScale(addExactProduct(term, sum, upward), 0x1p-16F);
  }
  case DOT_F16_IN_RANGE:
    // A sum that is subnormal is exact.
    return roundAndScale(addExactProduct(roundAndScaleHalfProduct(a * b), sum, splat(0x1p13F)),
                         0x1p-13F);
  case DOT_COMPLEX_F32:
    return sum + (a * b + left[1] * companion);
  default:
    return sum + a * b;
  }
}

/// A vector of sums, in the one member that suits its kind. With casts instead, GCC would copy each
/// sum to another register at every step.
typedef struct {
  Bits integers;
  Longs longs;
  Floats floats;
  Doubles doubles;
} Sums;

ALWAYS_INLINE Sums sumsOfBits(DotKind kind, Bits bits) {
  return (Sums){bits, (Longs)bits, (Floats)bits * scaleOfSums(kind), (Doubles)bits};
}

ALWAYS_INLINE Bits bitsOfSums(DotKind kind, Sums sums) {
  switch (kind) {
  case DOT_I32:
  case DOT_I32_PAIRS:
  case DOT_I32_QUADS:
    return sums.integers;
  case DOT_I64:
    return (Bits)sums.longs;
  case DOT_F64:
  case DOT_COMPLEX_F64:
    return (Bits)sums.doubles;
  default:
    return (Bits)(sums.floats * (1 / scaleOfSums(kind)));
  }
}

/// `left` points to the one lane that all the sums share.
ALWAYS_INLINE Sums addTerm(DotKind kind, Phase phase, Sums sums, const void *left, Bits b,
                           Bits companion) {
  const F64 *wide = left;
  Bits a = *(const U32 *)left + (Bits){0};
  switch (kind) {
  case DOT_I32:
    return (Sums){.integers = sums.integers + a * b};
  case DOT_I32_PAIRS:
    return (Sums){.integers = sums.integers + multiplyPairs(a, b)};
#ifdef __AVX512BW__
  case DOT_I32_QUADS:
    // This adds 128 to each left-hand factor. The sums start lower by what that comes to.
    return (Sums){.integers = addByteProducts(sums.integers, a ^ signOfEachByte, b)};
  case DOT_F32_PAIRS:
    return (Sums){.floats = addBFloatProducts(sums.floats, a, b)};
#endif
  case DOT_I64:
    return (Sums){.longs = sums.longs + *(const U64 *)left * (Longs)b};
  case DOT_F64:
    return (Sums){.doubles = sums.doubles + *wide * (Doubles)b};
  case DOT_COMPLEX_F64:
    return (Sums){.doubles = sums.doubles + (wide[0] * (Doubles)b + wide[1] * (Doubles)companion)};
  default:
    return (Sums){.floats =
                      addFloatTerm(kind, phase, sums.floats, left, (Floats)b, (Floats)companion)};
  }
}

#endif // PRERUN_EVAL_KERNELS_DOT_TERMS_H
