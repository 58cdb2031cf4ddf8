// The forms that every kernel takes, so that each op is one expression for all of its types.

#ifndef PRERUN_EVAL_LANES_H
#define PRERUN_EVAL_LANES_H

#include "passes/eval/kernels.h"

/// Lanes may lie unaligned in a mapped file, and one memory is read as several types.
#define LOOSE __attribute__((aligned(1), may_alias))
typedef uint8_t LOOSE U8;
typedef uint16_t LOOSE U16;
typedef uint32_t LOOSE U32;
typedef uint64_t LOOSE U64;
__extension__ typedef unsigned __int128 LOOSE U128;
typedef int8_t LOOSE S8;
typedef int16_t LOOSE S16;
typedef int32_t LOOSE S32;
typedef int64_t LOOSE S64;
__extension__ typedef __int128 LOOSE S128;
typedef float LOOSE F32;
typedef double LOOSE F64;

#define ALWAYS_INLINE static inline __attribute__((always_inline))

#define JOIN_EXPANDED(a, b) a##_##b
#define JOIN(a, b) JOIN_EXPANDED(a, b)
/// The function that puts this file's kernels, as built for KERNEL_ISA, into the table.
#define DEFINE_ADDER(name) void JOIN(name, KERNEL_ISA)(Kernels * kernels)

#define CLASS_OF(T) sizeClass((int)sizeof(T))
#define LANES(opcode, A, Out) kernels->lanes[opcode][CLASS_OF(A)][CLASS_OF(Out)]

#define LANE_PARAMETERS                                                                            \
  void *restrict to, const void *first, __attribute__((unused)) const void *second,                \
      __attribute__((unused)) const void *third, int64_t count,                                    \
      __attribute__((unused)) int parameter

/// `expression` reads a[i], b[i], c[i] and parameter.
#define LANE_KERNEL(name, Out, A, B, C, expression)                                                \
  static void name(LANE_PARAMETERS) {                                                              \
    Out *restrict out = to;                                                                        \
    const A *a = first;                                                                            \
    __attribute__((unused)) const B *b = second;                                                   \
    __attribute__((unused)) const C *c = third;                                                    \
    for (int64_t i = 0; i < count; ++i)                                                            \
      out[i] = (Out)(expression);                                                                  \
  }

/// Defines name##T(x, y) from `expression`, and its lane kernel.
#define BINARY_KERNEL(opcode, name, T, expression)                                                 \
  static inline T name##T(T x, T y) { return (T)(expression); }                                    \
  LANE_KERNEL(name##T##Lanes, T, T, T, T, name##T(a[i], b[i]))

#define UNARY_KERNEL(opcode, name, T, expression)                                                  \
  static inline T name##T(T x) { return (T)(expression); }                                         \
  LANE_KERNEL(name##T##Lanes, T, T, T, T, name##T(a[i]))

/// A binary kernel whose second operand is commonly the same in every lane.
#define UNIFORM_KERNEL(opcode, name, T, expression)                                                \
  BINARY_KERNEL(opcode, name, T, expression)                                                       \
  LANE_KERNEL(name##T##Uniform, T, T, T, T, name##T(a[i], *b))

/// Defines a FoldKernel whose steps are rows. A step is `combine(running, element, order)`. A pass
/// takes several steps, which spares loads and stores of the running values.
#define FOLD_KERNEL(name, T, combine)                                                              \
  static void name(void *restrict to, const FoldInput *input) {                                    \
    T *restrict running = to;                                                                      \
    const char *row = input->data;                                                                 \
    int64_t count = input->count, left = input->steps, stride = input->stride;                     \
    FloatOrder order = input->order;                                                               \
    if (count == 1) {                                                                              \
      T total = *running;                                                                          \
      for (; left; --left, row += stride)                                                          \
        total = combine(total, *(const T *)row, order);                                            \
      *running = total;                                                                            \
    }                                                                                              \
    for (; left >= 3; left -= 3, row += 3 * stride) {                                              \
      const T *a = (const T *)row, *b = (const T *)(row + stride),                                 \
              *c = (const T *)(row + 2 * stride);                                                  \
      for (int64_t i = 0; i < count; ++i)                                                          \
        running[i] = combine(combine(combine(running[i], a[i], order), b[i], order), c[i], order); \
    }                                                                                              \
    for (; left; --left, row += stride)                                                            \
      for (int64_t i = 0; i < count; ++i)                                                          \
        running[i] = combine(running[i], ((const T *)row)[i], order);                              \
  }

/// Defines a FoldKernel that takes a row for each running value, where the order does not matter.
/// The compiler runs vectors along a row of integers by itself.
#define FOLD_EACH_ROW_KERNEL(name, T, combine)                                                     \
  static void name(void *restrict to, const FoldInput *input) {                                    \
    T *restrict running = to;                                                                      \
    int64_t steps = input->steps;                                                                  \
    FloatOrder order = input->order;                                                               \
    for (int64_t i = 0; i < input->count; ++i) {                                                   \
      const T *row = (const T *)(input->data + i * input->stride);                                 \
      T total = running[i];                                                                        \
      for (int64_t step = 0; step < steps; ++step)                                                 \
        total = combine(total, row[step], order);                                                  \
      running[i] = total;                                                                          \
    }                                                                                              \
  }

/// A binary kernel that reductions commonly use as well, with its fold kernel.
#define FOLDING_KERNEL(opcode, name, T, expression)                                                \
  UNIFORM_KERNEL(opcode, name, T, expression)                                                      \
  static inline T name##T##Step(T x, T y, __attribute__((unused)) FloatOrder order) {              \
    return name##T(x, y);                                                                          \
  }                                                                                                \
  FOLD_KERNEL(name##T##Fold, T, name##T##Step)

/// A folding kernel whose result is the same in any order.
#define ANY_ORDER_KERNEL(opcode, name, T, expression)                                              \
  FOLDING_KERNEL(opcode, name, T, expression)                                                      \
  FOLD_EACH_ROW_KERNEL(name##T##FoldEachRow, T, name##T##Step)

#define ADD_KERNEL(opcode, name, T, expression) LANES(opcode, T, T) = name##T##Lanes;
#define ADD_UNIFORM_KERNEL(opcode, name, T, expression)                                            \
  ADD_KERNEL(opcode, name, T, expression)                                                          \
  kernels->withUniform[opcode][CLASS_OF(T)] = name##T##Uniform;

#define ADD_FOLDING_KERNEL(opcode, name, T, expression)                                            \
  ADD_UNIFORM_KERNEL(opcode, name, T, expression)                                                  \
  kernels->fold[opcode][CLASS_OF(T)] = name##T##Fold;

#define ADD_ANY_ORDER_KERNEL(opcode, name, T, expression)                                          \
  ADD_FOLDING_KERNEL(opcode, name, T, expression)                                                  \
  kernels->foldEachRow[opcode][CLASS_OF(T)] = name##T##FoldEachRow;

/// One loop per set of Outcomes, so that each is a single vector comparison.
#define COMPARE_KERNEL(T, isUnordered)                                                             \
  LANE_KERNEL(less##T, U8, T, T, T, (a[i] < b[i]) ^ parameter)                                     \
  LANE_KERNEL(lessOrEqual##T, U8, T, T, T, (a[i] <= b[i]) ^ parameter)                             \
  LANE_KERNEL(equal##T, U8, T, T, T, (a[i] == b[i]) ^ parameter)                                   \
  LANE_KERNEL(unequal##T, U8, T, T, T, ((a[i] < b[i]) | (a[i] > b[i])) ^ parameter)                \
  LANE_KERNEL(ordered##T, U8, T, T, T, !(isUnordered) ^ parameter)                                 \
  static void compare##T(LANE_PARAMETERS) {                                                        \
    int negate = (parameter & UNORDERED) != 0;                                                     \
    int outcomes = (negate ? ~parameter : parameter) & (LESS | EQUAL | GREATER);                   \
    LaneKernel *const loops[] = {NULL,    less##T,    equal##T,       lessOrEqual##T,              \
                                 less##T, unequal##T, lessOrEqual##T, ordered##T};                 \
    bool swap = outcomes & GREATER;                                                                \
    if (outcomes)                                                                                  \
      loops[outcomes](to, swap ? second : first, swap ? first : second, NULL, count, negate);      \
    else                                                                                           \
      memset(to, negate, (size_t)count);                                                           \
  }

static inline uint32_t bitsOfF32(float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

static inline uint64_t bitsOfF64(double value) {
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

static inline float fromBitsF32(uint32_t bits) {
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

static inline double fromBitsF64(uint64_t bits) {
  double value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

/// Adding this to a number below 2^51 rounds it to an integer, which the low bits then hold.
#define ROUNDER 0x1.8p52

/// Between f64 and whole numbers below 2^51. Only AVX-512 converts vectors of 64-bit integers.
static inline double toSmallF64(int64_t x) {
  return fromBitsF64((uint64_t)x + bitsOfF64(ROUNDER)) - ROUNDER;
}

static inline int64_t fromSmallF64(double x) {
  return (int64_t)(bitsOfF64(x + ROUNDER) - bitsOfF64(ROUNDER));
}

/// Toward zero, with the last bit set if anything was lost.
static inline float roundToOdd(double value) {
  float nearest = (float)value;
  uint32_t towardZero =
      bitsOfF32(nearest) - (__builtin_fabs((double)nearest) > __builtin_fabs(value));
  return fromBitsF32(towardZero | (uint32_t)__builtin_islessgreater((double)nearest, value));
}

enum { F32_MANTISSA = 23, F32_QUIET = 0x400000, F32_INFINITY = 0x7f800000 };

/// From the bits of an f32 to those of the nearest bf16.
static inline uint32_t roundToBFloat(uint32_t bits) {
  uint32_t isNan = __builtin_isnan(fromBitsF32(bits)) ? ~0U : 0;
  return ((bits | (isNan & F32_QUIET)) + (~isNan & (0x7fff + (bits >> 16 & 1)))) >> 16;
}

#endif // PRERUN_EVAL_LANES_H
