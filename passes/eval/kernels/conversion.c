// Conversions between integers and floats of every width, with APFloat's results.

#include "capi/core/data_type.h"
#include "passes/eval/lanes.h"

#include <math.h>
#ifdef __F16C__
#include <immintrin.h>
#endif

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

/// Quantising takes this one, and the compiler does not find its two instructions.
static void floatToShort(LANE_PARAMETERS) {
  S16 *out = to;
  const F32 *in = first;
  int64_t i = 0;
#ifdef __AVX2__
  for (; i + 16 <= count; i += 16) {
    __m256i low = _mm256_cvttps_epi32(_mm256_loadu_ps((const void *)(in + i)));
    __m256i high = _mm256_cvttps_epi32(_mm256_loadu_ps((const void *)(in + i + 8)));
    _mm256_storeu_si256((void *)(out + i), _mm256_permute4x64_epi64(_mm256_packs_epi32(low, high),
                                                                    _MM_SHUFFLE(3, 1, 2, 0)));
  }
#endif
  OP_FLOAT_TO_SIGNED_F32_S16(out + i, in + i, NULL, NULL, count - i, 0);
}

enum { F32_BIAS = 127, F32_INFINITY = 0x7f800000 };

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

static void encode8(LANE_PARAMETERS) {
  (parameter == PRERUN_FLOAT8_E8M0FNU ? encodeExponent : encodeAny8)(to, first, NULL, NULL, count,
                                                                     parameter);
}

static void decode8(LANE_PARAMETERS) {
  (parameter == PRERUN_FLOAT8_E8M0FNU ? decodeExponent : decodeAny8)(to, first, NULL, NULL, count,
                                                                     parameter);
}

static void encode16(LANE_PARAMETERS) {
  U16 *out = to;
  const U32 *in = first;
  int64_t i = 0;
#ifdef __AVX512F__
  for (; parameter == PRERUN_FLOAT16 && i + 16 <= count; i += 16)
    _mm256_storeu_si256((void *)(out + i),
                        _mm512_cvtps_ph(_mm512_loadu_ps(in + i), _MM_FROUND_TO_NEAREST_INT));
#elif defined(__F16C__)
  for (; parameter == PRERUN_FLOAT16 && i + 8 <= count; i += 8)
    _mm_storeu_si128((void *)(out + i), _mm256_cvtps_ph(_mm256_loadu_ps((const void *)(in + i)),
                                                        _MM_FROUND_TO_NEAREST_INT));
#endif
  if (i < count)
    (parameter == PRERUN_FLOAT16 ? encodeAny16 : encodeBFloat)(out + i, in + i, NULL, NULL,
                                                               count - i, parameter);
}

static void decode16(LANE_PARAMETERS) {
  U32 *out = to;
  const U16 *in = first;
  int64_t i = 0;
#ifdef __AVX512F__
  for (; parameter == PRERUN_FLOAT16 && i + 16 <= count; i += 16)
    _mm512_storeu_ps(out + i, _mm512_cvtph_ps(_mm256_loadu_si256((const void *)(in + i))));
#elif defined(__F16C__)
  for (; parameter == PRERUN_FLOAT16 && i + 8 <= count; i += 8)
    _mm256_storeu_ps((void *)(out + i), _mm256_cvtph_ps(_mm_loadu_si128((const void *)(in + i))));
#endif
  if (i < count)
    (parameter == PRERUN_FLOAT16 ? decodeAny16 : decodeBFloat)(out + i, in + i, NULL, NULL,
                                                               count - i, parameter);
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
