// Conversions between integers and floats of every width, with APFloat's results.

#include "capi/core/data_type.h"
#include "passes/eval/kernels/narrow_vectors.h"

#include <math.h>

#ifdef __AVX512DQ__
#define U64_TO_F64(x) (double)(x)
#define S64_TO_F64(x) (double)(x)
#define TO_64_BITS(x) (x)
#else
/// By halves, which vectors can convert. Only their sum is rounded.
static inline double fromHalves(int64_t high, uint64_t whole) {
  return toSmallF64(high) * 0x1p32 + toSmallF64((int64_t)(whole & UINT32_MAX));
}
#define U64_TO_F64(x) fromHalves((int64_t)((x) >> 32), x)
#define S64_TO_F64(x)                                                                              \
  fromHalves((int64_t)(((uint64_t)(x) >> 32) ^ 0x80000000) - 0x80000000, (uint64_t)(x))

static inline uint64_t toHalves(double x) {
  double whole = trunc(x), high = whole * 0x1p-32 + ROUNDER - ROUNDER;
  return ((uint64_t)fromSmallF64(high) << 32) + (uint64_t)fromSmallF64(whole - high * 0x1p32);
}
#define TO_64_BITS toHalves
#endif

/// If x is `limit` or more from 0, its `lost` bits become one that tells whether any was set. A
/// narrower float then holds it, and it still rounds to far fewer bits as before.
#define WITH_STICKY_BIT(T, U, x, limit, lost)                                                      \
  (T)((U)(x) + ((T) - 1 < 1 ? (limit) : 0) < ((T) - 1 < 1 ? 2 * (limit) : (limit))                 \
          ? (U)(x)                                                                                 \
          : ((U)(x) | (((U)(x) & (lost)) + (lost))) & ~(U)(lost))
#define STICKY32(T, x) WITH_STICKY_BIT(T, uint32_t, x, 1U << 24, 0xffU)
#define STICKY64(T, x) T##_TO_F64(WITH_STICKY_BIT(T, uint64_t, x, (uint64_t)1 << 53, 0x7ffU))

#define FROM_INTEGER(CAST, opcode, From, A, B, C, D)                                               \
  CAST(opcode, From, A, x)                                                                         \
  CAST(opcode, From, B, x) CAST(opcode, From, C, x) CAST(opcode, From, D, x)
#define RESIZES(CAST, U, S)                                                                        \
  FROM_INTEGER(CAST, OP_ZERO_EXTEND, U, U8, U16, U32, U64)                                         \
  FROM_INTEGER(CAST, OP_SIGN_EXTEND, S, S8, S16, S32, S64)
#define TO_FLOATS(CAST, opcode, T) CAST(opcode, T, F32, x) CAST(opcode, T, F64, x)
#define INTEGER_CASTS(CAST, U, S)                                                                  \
  RESIZES(CAST, U, S)                                                                              \
  TO_FLOATS(CAST, OP_UNSIGNED_TO_FLOAT, U) TO_FLOATS(CAST, OP_SIGNED_TO_FLOAT, S)
#define WIDE_CASTS(CAST, toFloat, toOdd, T32, T64)                                                 \
  CAST(toFloat, T64, F32, STICKY64(T64, x))                                                        \
  CAST(toFloat, T64, F64, T64##_TO_F64(x))                                                         \
  CAST(toOdd, T32, F32, STICKY32(T32, x))                                                          \
  CAST(toOdd, T64, F32, roundToOdd(STICKY64(T64, x)))

/// C leaves a float out of the integer's range undefined, so those lanes give the lowest integer.
#define WITHIN(low, high) (((x >= (low)) & (x < (high))) ? x : (low))
#define FLOAT_CASTS(CAST, F)                                                                       \
  CAST(OP_FLOAT_TO_SIGNED, F, S16, WITHIN(-0x1p15F, 0x1p15F))                                      \
  CAST(OP_FLOAT_TO_SIGNED, F, S32, WITHIN(-0x1p31F, 0x1p31F))                                      \
  CAST(OP_FLOAT_TO_SIGNED, F, S64, TO_64_BITS(WITHIN(-0x1p63F, 0x1p63F)))                          \
  CAST(OP_FLOAT_TO_UNSIGNED, F, U32, WITHIN(0.0F, 0x1p32F))                                        \
  CAST(OP_FLOAT_TO_UNSIGNED, F, U64, TO_64_BITS(WITHIN(0.0F, 0x1p64F)))

/// Each is an opcode, its types, and its value for a lane x.
#define ALL_CASTS(CAST)                                                                            \
  INTEGER_CASTS(CAST, U8, S8)                                                                      \
  INTEGER_CASTS(CAST, U16, S16)                                                                    \
  INTEGER_CASTS(CAST, U32, S32)                                                                    \
  RESIZES(CAST, U64, S64)                                                                          \
  WIDE_CASTS(CAST, OP_UNSIGNED_TO_FLOAT, OP_UNSIGNED_TO_ODD, U32, U64)                             \
  WIDE_CASTS(CAST, OP_SIGNED_TO_FLOAT, OP_SIGNED_TO_ODD, S32, S64)                                 \
  CAST(OP_FLOAT_TO_FLOAT, F32, F64, x)                                                             \
  CAST(OP_FLOAT_TO_FLOAT, F64, F32, x)                                                             \
  CAST(OP_FLOAT_TO_ODD, F64, F32, roundToOdd(x))                                                   \
  FLOAT_CASTS(CAST, F32) FLOAT_CASTS(CAST, F64)

#define DEFINE_CAST(opcode, From, To, value)                                                       \
  static inline To opcode##_##From##_##To##Lane(From x) { return (To)(value); }                    \
  LANE_KERNEL(opcode##_##From##_##To, To, From, From, From, opcode##_##From##_##To##Lane(a[i]))
ALL_CASTS(DEFINE_CAST)

#ifdef __AVX2__
/// `fast` takes as many pairs of vectors as there are, and `general` the rest. The compiler does
/// not find these instructions by itself.
#define NARROWING_KERNEL(name, fast, general)                                                      \
  static void name(LANE_PARAMETERS) {                                                              \
    char *out = to;                                                                                \
    const char *in = first;                                                                        \
    for (; count >= 2L * FLOATS_IN_VECTOR; count -= 2L * FLOATS_IN_VECTOR) {                       \
      prefetchAhead(in, 2L * VECTOR_BYTES);                                                        \
      fast(out, (Floats)loadVector(in), (Floats)loadVector(in + VECTOR_BYTES));                    \
      out += VECTOR_BYTES;                                                                         \
      in += 2L * VECTOR_BYTES;                                                                     \
    }                                                                                              \
    if (count)                                                                                     \
      general(out, in, NULL, NULL, count, parameter);                                              \
  }
#define WIDENING_KERNEL(name, fast, general)                                                       \
  static void name(LANE_PARAMETERS) {                                                              \
    char *out = to;                                                                                \
    const U16 *in = first;                                                                         \
    _Pragma("GCC unroll 2") for (; count >= FLOATS_IN_VECTOR; count -= FLOATS_IN_VECTOR) {         \
      prefetchAhead(in, 1);                                                                        \
      storeVector(out, (Bits)fast(in));                                                            \
      out += VECTOR_BYTES;                                                                         \
      in += FLOATS_IN_VECTOR;                                                                      \
    }                                                                                              \
    if (count)                                                                                     \
      general(out, in, NULL, NULL, count, parameter);                                              \
  }
#else
#define NARROWING_KERNEL(name, fast, general)                                                      \
  static void name(LANE_PARAMETERS) { general(to, first, NULL, NULL, count, parameter); }
#define WIDENING_KERNEL NARROWING_KERNEL
#endif

NARROWING_KERNEL(floatToShort, storeShorts, OP_FLOAT_TO_SIGNED_F32_S16)

enum { F32_BIAS = 127 };

/// A narrow format as the numbers that its loops need, so that they have no branch.
typedef struct {
  uint32_t shift, signShift, magnitudeMask, rebias;
  /// The largest finite magnitude, and what a larger number and a NaN become.
  uint32_t largest, overflow, nan;
  /// What a magnitude just past the largest means, as f32 bits.
  uint32_t pastLargest;
  /// All ones where the format has NaN payloads, or a negative zero.
  uint32_t payloadMask, signOfZeroMask;
  uint32_t smallestNormal;
  /// The smallest subnormal, and the f32 whose last place has that value.
  float unit, aligner;
} Narrow;

static Narrow describe(int dataType) {
  const FloatFormat *format = dataTypeFloatFormat((PrerunDataType)dataType);
  uint32_t mantissa = format->mantissaBits, signShift = format->exponentBits + mantissa;
  uint32_t ones = (1U << signShift) - 1, rebias = (uint32_t)(F32_BIAS - format->bias);
  Narrow narrow = {.shift = F32_MANTISSA - mantissa,
                   .signShift = signShift,
                   .magnitudeMask = ones,
                   .rebias = rebias << F32_MANTISSA,
                   .largest = ones,
                   .overflow = ones,
                   .nan = ones,
                   .pastLargest = F32_INFINITY | F32_QUIET,
                   .signOfZeroMask = ~0U,
                   .smallestNormal = 1U << mantissa,
                   .unit = fromBitsF32((rebias + 1 - mantissa) << F32_MANTISSA)};
  narrow.aligner = narrow.unit * 0x1p23F;
  if (format->specials == FLOAT_IEEE) {
    narrow.overflow = ones >> mantissa << mantissa;
    narrow.largest = narrow.overflow - 1;
    narrow.nan = narrow.overflow | 1U << (mantissa - 1);
    narrow.pastLargest = F32_INFINITY;
    narrow.payloadMask = narrow.smallestNormal - 1;
  } else if (format->specials == FLOAT_NAN_ALL_ONES) {
    narrow.largest = ones - 1;
  } else if (format->specials == FLOAT_NAN_NEGATIVE_ZERO) {
    narrow.overflow = narrow.nan = ones + 1;
    narrow.signOfZeroMask = 0;
  }
  return narrow;
}

static inline uint32_t encode(Narrow to, uint32_t bits) {
  uint32_t magnitude = bits & 0x7fffffff;
  uint32_t half = (1U << (to.shift - 1)) - 1 + (magnitude >> to.shift & 1);
  uint32_t normal = (magnitude - to.rebias + half) >> to.shift;
  uint32_t subnormal = bitsOfF32(fromBitsF32(magnitude) + to.aligner) - bitsOfF32(to.aligner);
  uint32_t code =
      (int32_t)magnitude < (int32_t)(to.rebias + (1U << F32_MANTISSA)) ? subnormal : normal;
  code = (int32_t)code > (int32_t)to.largest ? to.overflow : code;
  code =
      (int32_t)magnitude > F32_INFINITY ? to.nan | (magnitude >> to.shift & to.payloadMask) : code;
  return code | (bits >> 31 << to.signShift & (code ? ~0U : to.signOfZeroMask));
}

static inline uint32_t decode(Narrow from, uint32_t code) {
  uint32_t magnitude = code & from.magnitudeMask, sign = code >> from.signShift << 31;
  uint32_t payload = (magnitude & from.payloadMask) << from.shift;
  uint32_t subnormal = bitsOfF32((float)(int32_t)magnitude * from.unit);
  uint32_t bits = (int32_t)magnitude < (int32_t)from.smallestNormal
                      ? subnormal
                      : (magnitude << from.shift) + from.rebias;
  uint32_t special = from.pastLargest | payload | (payload ? F32_QUIET : 0U);
  bool isNegativeZeroNan = (magnitude | from.signOfZeroMask | ~sign >> 31) == 0;
  bool isSpecial = ((int32_t)magnitude > (int32_t)from.largest) | isNegativeZeroNan;
  return (isSpecial ? special : bits) | sign;
}

#define NARROW_KERNEL(name, Out, In, convert)                                                      \
  static void name(LANE_PARAMETERS) {                                                              \
    Narrow narrow = describe(parameter);                                                           \
    Out *restrict out = to;                                                                        \
    const In *in = first;                                                                          \
    for (int64_t i = 0; i < count; ++i)                                                            \
      out[i] = (Out)convert(narrow, in[i]);                                                        \
  }
NARROW_KERNEL(encodeAny8, U8, U32, encode)
NARROW_KERNEL(encodeAny16, U16, U32, encode)
NARROW_KERNEL(decodeAny8, U32, U8, decode)
NARROW_KERNEL(decodeAny16, U32, U16, decode)

// bf16 and f8E8M0FNU have f32's exponent, so their subnormals need no arithmetic.
LANE_KERNEL(encodeBFloat, U16, U32, U32, U32, roundToBFloat(a[i]))
LANE_KERNEL(decodeBFloat, U32, U16, U16, U16, (uint32_t)a[i] << 16)
LANE_KERNEL(encodeExponent, U8, U32, U32, U32,
            a[i] < 0x600000        ? 0
            : a[i] >= F32_INFINITY ? 0xff
                                   : (a[i] + F32_QUIET) >> F32_MANTISSA)
LANE_KERNEL(decodeExponent, U32, U8, U8, U8,
            (uint32_t)a[i] << F32_MANTISSA | (a[i] == 0 || a[i] == 0xff ? F32_QUIET : 0U))

#ifdef __AVX2__
/// Adding an aligner rounds a magnitude to a count of its last place. The sum then has that count
/// in its lower half, and in its upper one the exponent. This gives their code, shifted and biased.
ALWAYS_INLINE Packed roundMagnitudes(Narrow to, Floats x, Signed limit) {
  Packed magnitude = INTRINSIC(min_epi32)((Packed)((Bits)x & ~signBit), (Packed)limit);
  Packed binade = INTRINSIC(max_epi32)((Packed)((Bits)magnitude & F32_INFINITY),
                                       (Packed)(to.rebias + (1U << F32_MANTISSA) + (Bits){0}));
  Floats sum = (Floats)magnitude + (Floats)((Bits)binade + (to.shift << F32_MANTISSA));
  return INTRINSIC(madd_epi16)((Packed)sum,
                               (Packed)((1U << 16 | 1U << (to.shift - 16)) + (Bits){0}));
}

/// Encodes four vectors that have no NaN.
ALWAYS_INLINE Bits encodeNumbers(Narrow to, const Floats *x) {
  typedef uint16_t Shorts VECTOR;
  typedef uint8_t Bytes VECTOR;
  // Magnitudes are clamped to the number that the code of an overflow would stand for.
  Signed limit = (int32_t)((to.overflow << to.shift) + to.rebias) + (Signed){0};
  uint16_t bias = (uint16_t)((to.rebias + ((1 + to.shift) << F32_MANTISSA)) >> to.shift);
  Packed codes[2], signs[2];
  UNROLLED for (int64_t i = 0; i < 2; ++i) {
    Packed shifted = INTRINSIC(packus_epi32)(roundMagnitudes(to, x[2 * i], limit),
                                             roundMagnitudes(to, x[2 * i + 1], limit));
    shifted = INTRINSIC(srl_epi16)(shifted, _mm_cvtsi32_si128((int)to.shift - 16));
    codes[i] = (Packed)((Shorts)shifted - bias);
    signs[i] = INTRINSIC(packs_epi32)((Packed)x[2 * i], (Packed)x[2 * i + 1]);
  }
  Bytes code = (Bytes)INTRINSIC(packus_epi16)(codes[0], codes[1]);
  Bytes sign = (Bytes)((Bytes)INTRINSIC(packs_epi16)(signs[0], signs[1]) > INT8_MAX);
  sign &= (Bytes)(code != 0) | (uint8_t)to.signOfZeroMask;
  return afterTwoPacks((Packed)(code | (sign & (uint8_t)(1U << to.signShift))));
}

static void encodeBytes(LANE_PARAMETERS) {
  Narrow narrow = describe(parameter);
  char *out = to;
  const F32 *in = first;
  for (; count >= VECTOR_BYTES; count -= VECTOR_BYTES, out += VECTOR_BYTES, in += VECTOR_BYTES) {
    Floats x[4];
    prefetchAhead(in, sizeof x);
    UNROLLED for (int64_t i = 0; i < 4; ++i) {
      x[i] = (Floats)loadVector((const char *)(in + i * FLOATS_IN_VECTOR));
    }
    if (eitherHasNan(x[0], x[1]) || eitherHasNan(x[2], x[3]))
      encodeAny8(out, in, NULL, NULL, VECTOR_BYTES, parameter);
    else
      storeVector(out, encodeNumbers(narrow, x));
  }
  if (count)
    encodeAny8(out, in, NULL, NULL, count, parameter);
}

/// A number's fields are moved to those of an f16, which then needs only another bias. Codes that
/// are not finite, or would not be as an f16, take the general loop.
static void decodeBytes(LANE_PARAMETERS) {
  enum { F16_MANTISSA = 10, F16_BIAS = 15, F16_LARGEST = 0x7bff };
  typedef uint16_t Shorts VECTOR;
  typedef int16_t SignedShorts VECTOR;
  Narrow narrow = describe(parameter);
  int shift = (int)narrow.shift - (F32_MANTISSA - F16_MANTISSA);
  Floats scale = splat(fromBitsF32(narrow.rebias + (F16_BIAS << F32_MANTISSA)));
  int16_t largest = (int16_t)minInt(narrow.largest, F16_LARGEST >> shift);
  uint16_t negativeZeroNan = narrow.signOfZeroMask ? UINT16_MAX : (uint16_t)narrow.nan;
  char *out = to;
  const U8 *in = first;
  for (; count >= 2L * FLOATS_IN_VECTOR;
       count -= 2L * FLOATS_IN_VECTOR, in += 2L * FLOATS_IN_VECTOR, out += 2L * VECTOR_BYTES) {
    Shorts codes = (Shorts)INTRINSIC(cvtepu8_epi16)(LOAD_SHORTS(in));
    Shorts magnitudes = codes & (uint16_t)narrow.magnitudeMask;
    if (hasAnyBit((Bits)(((SignedShorts)magnitudes > largest) | (codes == negativeZeroNan)))) {
      decodeAny8(out, in, NULL, NULL, 2L * FLOATS_IN_VECTOR, parameter);
      continue;
    }
    Shorts halves = magnitudes * (uint16_t)(1U << shift) |
                    (codes ^ magnitudes) * (uint16_t)(0x8000U >> narrow.signShift);
    UNROLLED for (int64_t i = 0; i < 2; ++i) {
      storeVector(out + i * VECTOR_BYTES,
                  (Bits)(loadHalves((char *)&halves + i * VECTOR_BYTES / 2) * scale));
    }
  }
  if (count)
    decodeAny8(out, in, NULL, NULL, count, parameter);
}
#else
#define encodeBytes encodeAny8
#define decodeBytes decodeAny8
#endif

static void encode8(LANE_PARAMETERS) {
  (parameter == PRERUN_FLOAT8_E8M0FNU ? encodeExponent : encodeBytes)(to, first, NULL, NULL, count,
                                                                      parameter);
}

static void decode8(LANE_PARAMETERS) {
  (parameter == PRERUN_FLOAT8_E8M0FNU ? decodeExponent : decodeBytes)(to, first, NULL, NULL, count,
                                                                      parameter);
}

NARROWING_KERNEL(encodeHalves, storeHalves, encodeAny16)
NARROWING_KERNEL(encodeBFloats, storeBFloats, encodeBFloat)
WIDENING_KERNEL(decodeHalves, loadHalves, decodeAny16)
WIDENING_KERNEL(decodeBFloats, loadBFloats, decodeBFloat)

static void encode16(LANE_PARAMETERS) {
  (parameter == PRERUN_FLOAT16 ? encodeHalves : encodeBFloats)(to, first, NULL, NULL, count,
                                                               parameter);
}

static void decode16(LANE_PARAMETERS) {
  (parameter == PRERUN_FLOAT16 ? decodeHalves : decodeBFloats)(to, first, NULL, NULL, count,
                                                               parameter);
}

#define ADD_CAST(opcode, From, To, value) LANES(opcode, From, To) = opcode##_##From##_##To;

DEFINE_ADDER(addConversionKernels) {
  ALL_CASTS(ADD_CAST)
  LANES(OP_FLOAT_TO_SIGNED, F32, S16) = floatToShort;
  LANES(OP_ENCODE, F32, U8) = encode8;
  LANES(OP_ENCODE, F32, U16) = encode16;
  LANES(OP_DECODE, U8, F32) = decode8;
  LANES(OP_DECODE, U16, F32) = decode16;
}
