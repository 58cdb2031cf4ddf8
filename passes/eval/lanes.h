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

/// One that reductions commonly use as well, with its fold kernel.
#define FOLDING_KERNEL(opcode, name, T, expression)                                                \
  UNIFORM_KERNEL(opcode, name, T, expression)                                                      \
  static inline void name##T##Fold(void *restrict to, const void *rows, int64_t count,             \
                                   int64_t steps) {                                                \
    T *restrict running = to;                                                                      \
    const T *row = rows;                                                                           \
    if (count == 1) {                                                                              \
      T total = *running;                                                                          \
      for (int64_t step = 0; step < steps; ++step)                                                 \
        total = name##T(total, row[step]);                                                         \
      *running = total;                                                                            \
      return;                                                                                      \
    }                                                                                              \
    for (int64_t step = 0; step < steps; ++step, row += count)                                     \
      for (int64_t i = 0; i < count; ++i)                                                          \
        running[i] = name##T(running[i], row[i]);                                                  \
  }

/// A folding kernel whose result is the same in any order, so that vectors may run along a row. The
/// compiler does that by itself for integers.
#define ANY_ORDER_KERNEL(opcode, name, T, expression)                                              \
  FOLDING_KERNEL(opcode, name, T, expression)                                                      \
  static void name##T##FoldEachRow(void *restrict to, const void *rows, int64_t count,             \
                                   int64_t steps) {                                                \
    for (int64_t i = 0; i < count; ++i)                                                            \
      name##T##Fold((T *)to + i, (const T *)rows + i * steps, 1, steps);                           \
  }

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

enum { F32_QUIET = 0x400000 };

/// From the bits of an f32 to those of the nearest bf16.
static inline uint32_t roundToBFloat(uint32_t bits) {
  uint32_t isNan = __builtin_isnan(fromBitsF32(bits)) ? ~0U : 0;
  return ((bits | (isNan & F32_QUIET)) + (~isNan & (0x7fff + (bits >> 16 & 1)))) >> 16;
}

#endif // PRERUN_EVAL_LANES_H
