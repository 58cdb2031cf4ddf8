// Integer arithmetic, on lanes of 8 to 64 bits.

#include "passes/eval/lanes.h"

#define BITS(T) (int)(8 * sizeof(T))

/// No instruction set shifts narrow lanes by amounts of their own, but all can choose between
/// fixed shifts.
#define SHIFT_STEP(T, x, shift, bit)                                                               \
  (T)((bit) < BITS(T) && y & (bit) ? (T)((x)shift((bit) % BITS(T))) : (x))
#define SHIFTED(name, T, shift)                                                                    \
  static inline T name##By##T(T x, T y) {                                                          \
    if (BITS(T) > 16)                                                                              \
      return (T)(x shift(y & (BITS(T) - 1)));                                                      \
    x = SHIFT_STEP(T, x, shift, 1);                                                                \
    x = SHIFT_STEP(T, x, shift, 2);                                                                \
    x = SHIFT_STEP(T, x, shift, 4);                                                                \
    return SHIFT_STEP(T, x, shift, 8);                                                             \
  }

/// Vectors count by shifts and masks. On 64 bits the scalar instructions are as fast.
#define BIT_COUNTS(U)                                                                              \
  static inline U ones##U(U x) {                                                                   \
    if (BITS(U) == 64)                                                                             \
      return (U)__builtin_popcountll(x);                                                           \
    x = (U)(x - (x >> 1 & (U)0x55555555));                                                         \
    x = (U)((x & (U)0x33333333) + (x >> 2 & (U)0x33333333));                                       \
    x = (U)((U)(x + (x >> 4)) & (U)0x0f0f0f0f);                                                    \
    x = (U)(x + (x >> 8));                                                                         \
    x = (U)(x + (x >> 16));                                                                        \
    return x & 0x3f;                                                                               \
  }                                                                                                \
  static inline U zerosAbove##U(U x) {                                                             \
    if (BITS(U) == 64)                                                                             \
      return (U)(x ? __builtin_clzll(x) : 64);                                                     \
    _Pragma("GCC unroll 8") for (int step = 0; step < 5; ++step) x |= (U)(x >> (1 << step));       \
    return ones##U((U)~x);                                                                         \
  }

/// Squares a batch of lanes for each bit of its largest exponent. A negative exponent gives the
/// quotient 1 / base^-exponent, rounded toward zero.
#define POWER_KERNEL(U, S)                                                                         \
  static void power##S(LANE_PARAMETERS) {                                                          \
    enum { BATCH = 256 };                                                                          \
    for (int64_t start = 0; start < count; start += BATCH) {                                       \
      int64_t batch = minInt(BATCH, count - start);                                                \
      const U *base = (const U *)first + start;                                                    \
      const S *exponent = (const S *)second + start;                                               \
      U *restrict out = (U *)to + start, factor[BATCH], allBits = 0;                               \
      for (int64_t i = 0; i < batch; ++i) {                                                        \
        bool vanishes = (exponent[i] < 0) & (base[i] != 1) & (base[i] != (U) - 1);                 \
        factor[i] = base[i];                                                                       \
        out[i] = vanishes ? 0 : exponent[i] & 1 ? factor[i] : 1;                                   \
        allBits |= (U)(exponent[i] < 0 ? 0 : exponent[i]);                                         \
      }                                                                                            \
      for (U bit = 2; bit && bit <= allBits; bit = (U)(bit << 1))                                  \
        for (int64_t i = 0; i < batch; ++i) {                                                      \
          factor[i] = (U)(1U * factor[i] * factor[i]);                                             \
          out[i] = (U)(1U * out[i] * ((U)exponent[i] & bit ? factor[i] : 1));                      \
        }                                                                                          \
    }                                                                                              \
  }

/// U and S are the lane's types; WideU and WideS have twice the bits.
#define INTEGER_OPS(UNARY, BINARY, UNIFORM, ANY_ORDER, U, S, WideU, WideS)                         \
  ANY_ORDER(OP_ADD, add, U, x + y)                                                                 \
  ANY_ORDER(OP_MULTIPLY, multiply, U, 1U * x * y)                                                  \
  ANY_ORDER(OP_AND, both, U, (x & y))                                                              \
  ANY_ORDER(OP_OR, either, U, x | y)                                                               \
  ANY_ORDER(OP_XOR, differ, U, x ^ y)                                                              \
  ANY_ORDER(OP_MIN_UNSIGNED, min, U, x < y ? x : y)                                                \
  ANY_ORDER(OP_MIN_SIGNED, min, S, x < y ? x : y)                                                  \
  ANY_ORDER(OP_MAX_UNSIGNED, max, U, x > y ? x : y)                                                \
  ANY_ORDER(OP_MAX_SIGNED, max, S, x > y ? x : y)                                                  \
  UNIFORM(OP_SUBTRACT, subtract, U, x - y)                                                         \
  UNIFORM(OP_SHIFT_LEFT, shiftLeft, U, leftBy##U(x, y))                                            \
  UNIFORM(OP_SHIFT_RIGHT_UNSIGNED, shiftRight, U, rightBy##U(x, y))                                \
  UNIFORM(OP_SHIFT_RIGHT_SIGNED, shiftRight, S, rightBy##S(x, y))                                  \
  BINARY(OP_MULTIPLY_HIGH_UNSIGNED, multiplyHigh, U, ((WideU)x * y) >> BITS(U))                    \
  BINARY(OP_MULTIPLY_HIGH_SIGNED, multiplyHigh, S, ((WideS)x * y) >> BITS(U))                      \
  UNARY(OP_ABS, magnitude, S, x < 0 ? (U)(0 - (U)x) : (U)x)                                        \
  UNARY(OP_LEADING_ZEROS, leadingZeros, U, zerosAbove##U(x))                                       \
  UNARY(OP_TRAILING_ZEROS, trailingZeros, U, ones##U((U)((x - 1U) & (U)~x)))                       \
  UNARY(OP_COUNT_ONES, countOnes, U, ones##U(x))

#define FOR_EACH_WIDTH(WIDTH)                                                                      \
  WIDTH(U8, S8, U16, S16)                                                                          \
  WIDTH(U16, S16, U32, S32)                                                                        \
  WIDTH(U32, S32, U64, S64)                                                                        \
  WIDTH(U64, S64, U128, S128)

#define DEFINE_WIDTH(U, S, WideU, WideS)                                                           \
  BIT_COUNTS(U)                                                                                    \
  POWER_KERNEL(U, S)                                                                               \
  SHIFTED(left, U, <<)                                                                             \
  SHIFTED(right, U, >>)                                                                            \
  SHIFTED(right, S, >>)                                                                            \
  INTEGER_OPS(UNARY_KERNEL, BINARY_KERNEL, UNIFORM_KERNEL, ANY_ORDER_KERNEL, U, S, WideU, WideS)   \
  COMPARE_KERNEL(U, a[i] & 0)                                                                      \
  COMPARE_KERNEL(S, a[i] & 0)
FOR_EACH_WIDTH(DEFINE_WIDTH)

#define ADD_WIDTH(U, S, WideU, WideS)                                                              \
  INTEGER_OPS(ADD_KERNEL, ADD_KERNEL, ADD_UNIFORM_KERNEL, ADD_ANY_ORDER_KERNEL, U, S, WideU,       \
              WideS)                                                                               \
  LANES(OP_POWER, S, S) = power##S;                                                                \
  LANES(OP_COMPARE_UNSIGNED, U, U8) = compare##U;                                                  \
  LANES(OP_COMPARE_SIGNED, S, U8) = compare##S;

DEFINE_ADDER(addIntegerKernels) { FOR_EACH_WIDTH(ADD_WIDTH) }
