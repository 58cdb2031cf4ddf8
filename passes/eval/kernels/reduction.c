// Searches along rows, the extremes of floats, running sums, and sums and products that round to 16
// bits at every step.

#include "passes/eval/lanes.h"

#include <math.h>

/// Blocks are ruled out one after another. The position in the one that is left is the least of
/// those that match, which takes no branch.
#define FIND_KERNEL(T)                                                                             \
  ALWAYS_INLINE bool blockHas##T(const T *block, int64_t count, T bits, T mask) {                  \
    T found = 0;                                                                                   \
    _Pragma("GCC unroll 4") for (int64_t i = 0; i < count; ++i) found |=                           \
        (T)((block[i] & mask) == bits ? -1 : 0);                                                   \
    return found;                                                                                  \
  }                                                                                                \
  ALWAYS_INLINE int64_t findInBlock##T(const T *block, T count, T bits, T mask, T flip) {          \
    T least = (T) - 1, position = 0;                                                               \
    for (int64_t i = 0; i < (int64_t)count; ++i, ++position) {                                     \
      T own = (T)((position ^ flip) | ((block[i] & mask) == bits ? 0 : (T) - 1));                  \
      least = own < least ? own : least;                                                           \
    }                                                                                              \
    return (int64_t)(T)(least ^ flip);                                                             \
  }                                                                                                \
  static int64_t find##T(const void *data, int64_t count, uint64_t bits, uint64_t mask,            \
                         bool isLast) {                                                            \
    enum { BLOCK = 128 };                                                                          \
    const T *row = data;                                                                           \
    int64_t left = count;                                                                          \
    while (left > BLOCK &&                                                                         \
           !blockHas##T(row + (isLast ? left - BLOCK : count - left), BLOCK, (T)bits, (T)mask))    \
      left -= BLOCK;                                                                               \
    int64_t length = minInt(left, BLOCK), start = isLast ? left - length : count - left;           \
    return start +                                                                                 \
           findInBlock##T(row + start, (T)length, (T)bits, (T)mask, isLast ? BLOCK - 1 : 0);       \
  }
FIND_KERNEL(U8)
FIND_KERNEL(U16)
FIND_KERNEL(U32)
FIND_KERNEL(U64)

/// Both kernels turn the running values into keys, take the greatest key, and turn that back.
#define EXTREME_KERNELS(U, S)                                                                      \
  static inline U mirrorNegative##U(U bits) {                                                      \
    return (U)(bits ^ ((U)((S)bits >> (8 * sizeof(U) - 1)) & (U) - 1 >> 1));                       \
  }                                                                                                \
  static inline S keyOf##U(U bits, FloatOrder order) {                                             \
    return (S)(U)((U)(mirrorNegative##U(bits) ^ (U)order.flip) + (U)order.bias);                   \
  }                                                                                                \
  static inline U floatOf##U(S key, FloatOrder order) {                                            \
    return mirrorNegative##U((U)((U)((U)key - (U)order.bias) ^ (U)order.flip));                    \
  }                                                                                                \
  static inline S better##U(S best, S bits, FloatOrder order) {                                    \
    S key = keyOf##U((U)bits & (U)order.mask, order);                                              \
    return key > best ? key : best;                                                                \
  }                                                                                                \
  FOLD_KERNEL(foldKeys##U, S, better##U)                                                           \
  FOLD_EACH_ROW_KERNEL(foldKeysOfEachRow##U, S, better##U)                                         \
  static void withKeys##U(void *to, const FoldInput *input, FoldKernel *kernel) {                  \
    U *running = to;                                                                               \
    int64_t count = input->count;                                                                  \
    FloatOrder order = input->order;                                                               \
    for (int64_t i = 0; i < count; ++i)                                                            \
      running[i] = (U)keyOf##U(running[i], order);                                                 \
    kernel(running, input);                                                                        \
    for (int64_t i = 0; i < count; ++i)                                                            \
      running[i] = floatOf##U((S)running[i], order);                                               \
  }                                                                                                \
  static void extreme##U(void *restrict running, const FoldInput *input) {                         \
    withKeys##U(running, input, foldKeys##U);                                                      \
  }                                                                                                \
  static void extremeOfEachRow##U(void *restrict running, const FoldInput *input) {                \
    withKeys##U(running, input, foldKeysOfEachRow##U);                                             \
  }
EXTREME_KERNELS(U16, S16)
EXTREME_KERNELS(U32, S32)
EXTREME_KERNELS(U64, S64)

#define SCAN_KERNEL(T)                                                                             \
  static void scan##T(void *restrict sums, void *restrict running, const void *row,                \
                      int64_t count) {                                                             \
    T total = *(T *)running;                                                                       \
    _Pragma("GCC unroll 4") for (int64_t i = 0; i < count; ++i)((T *)sums)[i] = total =            \
        (T)(total + ((const T *)row)[i]);                                                          \
    *(T *)running = total;                                                                         \
  }
SCAN_KERNEL(U8)
SCAN_KERNEL(U16)
SCAN_KERNEL(U32)
SCAN_KERNEL(U64)
SCAN_KERNEL(F32)
SCAN_KERNEL(F64)

/// The power of two at or below the magnitude.
static inline float binadeOf(float x) { return fromBitsF32(bitsOfF32(x) & bitsOfF32(INFINITY)); }

/// Adding this rounds the numbers of a binade to `precision` bits, since it has their last place.
static inline float alignerOf(float binade, int precision) {
  return binade * (float)(3 << (23 - precision));
}

enum { HALF_PRECISION = 11, BFLOAT_PRECISION = 8 };

static inline float nearestHalf(float x) {
  const float smallestNormal = 0x1p-14F, overflows = 65520;
  float binade = binadeOf(x);
  float aligner = alignerOf(binade > smallestNormal ? binade : smallestNormal, HALF_PRECISION);
  return copysignf(fabsf(x) >= overflows ? INFINITY : x + aligner - aligner, x);
}

static inline float nearestBFloat(float sum) {
  return fromBitsF32(roundToBFloat(bitsOfF32(sum)) << 16);
}

/// Adds as many of `row` as leave `*total` inside its binade, and returns how many. With the
/// aligner in the sum, a step is one addition, and the next need not wait for its test.
ALWAYS_INLINE int64_t addInBinade(float *total, const F32 *row, int64_t count, int precision) {
  float low = binadeOf(*total), aligner = alignerOf(low, precision), sign = copysignf(1, *total);
  if (low == 0 || isinf(aligner))
    return 0;
  float aligned = aligner + fabsf(*total), bottom = aligner + low, top = bottom + low;
  int64_t step = 0;
  for (; step < count; ++step) {
    float addend = sign * row[step], next = aligned + addend;
    if (!(next < top) || (next <= bottom && addend < 0))
      break;
    aligned = next;
  }
  *total = sign * (aligned - aligner);
  return step;
}

ALWAYS_INLINE void foldRounding(F32 *restrict running, const FoldInput *input, bool multiplies,
                                int precision, float (*nearest)(float)) {
  const F32 *row = (const F32 *)input->data;
  int64_t count = input->count, steps = input->steps;
  if (count == 1 && input->stride == sizeof(float)) {
    float total = *running;
    for (int64_t step = 0; step < steps; ++step) {
      total = nearest(multiplies ? total * row[step] : total + row[step]);
      if (!multiplies)
        step += addInBinade(&total, row + step + 1, steps - step - 1, precision);
    }
    *running = total;
    return;
  }
  for (int64_t step = 0; step < steps; ++step) {
    row = (const F32 *)(input->data + step * input->stride);
    for (int64_t i = 0; i < count; ++i)
      running[i] = nearest(multiplies ? running[i] * row[i] : running[i] + row[i]);
  }
}

#define ROUNDING_KERNEL(name, ...)                                                                 \
  static void name(void *restrict running, const FoldInput *input) {                               \
    foldRounding(running, input, __VA_ARGS__);                                                     \
  }
ROUNDING_KERNEL(addHalves, false, HALF_PRECISION, nearestHalf)
ROUNDING_KERNEL(addBFloats, false, BFLOAT_PRECISION, nearestBFloat)
ROUNDING_KERNEL(multiplyHalves, true, HALF_PRECISION, nearestHalf)
ROUNDING_KERNEL(multiplyBFloats, true, BFLOAT_PRECISION, nearestBFloat)

#define ADD_EXTREME_KERNELS(U)                                                                     \
  kernels->fold[opcode][CLASS_OF(U)] = extreme##U;                                                 \
  kernels->foldEachRow[opcode][CLASS_OF(U)] = extremeOfEachRow##U;

DEFINE_ADDER(addReductionKernels) {
  kernels->reduction =
      (ReductionKernels){{findU8, findU16, findU32, findU64},
                         {addHalves, addBFloats},
                         {multiplyHalves, multiplyBFloats},
                         {{scanU8, scanU16, scanU32, scanU64}, {NULL, NULL, scanF32, scanF64}}};
  for (Opcode opcode = OP_FLOAT_MINIMUM; opcode <= OP_FLOAT_MAX_NUMBER; ++opcode) {
    ADD_EXTREME_KERNELS(U16)
    ADD_EXTREME_KERNELS(U32)
    ADD_EXTREME_KERNELS(U64)
  }
}
