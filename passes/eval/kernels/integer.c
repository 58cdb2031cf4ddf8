// Integer arithmetic, on lanes of 8 to 64 bits.

#include "passes/eval/lanes.h"

#define BITS(T) (int)(8 * sizeof(T))
/// Divisors that would trap are replaced; the program has already refused them.
#define UNSIGNED_DIVISOR (y ? y : 1)
#define SIGNED_DIVISOR (y == 0 || y == -1 ? 1 : y)
#define SIGNED_QUOTIENT(U) (y == -1 ? (U)(0 - (U)x) : (U)(x / SIGNED_DIVISOR))
#define IS_INEXACT (x % SIGNED_DIVISOR != 0)

/// A negative exponent gives the quotient 1 / base^-exponent, rounded toward zero.
static inline uint64_t power(int64_t base, int64_t exponent) {
  if (exponent < 0)
    return base == 1 || base == -1 ? (uint64_t)(exponent & 1 ? base : 1) : 0;
  uint64_t result = 1;
  for (uint64_t factor = (uint64_t)base; exponent; exponent >>= 1, factor *= factor)
    result *= exponent & 1 ? factor : 1;
  return result;
}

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
  BINARY(OP_DIVIDE_UNSIGNED, divide, U, x / UNSIGNED_DIVISOR)                                      \
  BINARY(OP_DIVIDE_SIGNED, divide, S, SIGNED_QUOTIENT(U))                                          \
  BINARY(OP_CEIL_DIVIDE_UNSIGNED, ceilDivide, U, x ? (x - 1U) / UNSIGNED_DIVISOR + 1U : 0U)        \
  BINARY(OP_CEIL_DIVIDE_SIGNED, ceilDivide, S,                                                     \
         (uint64_t)SIGNED_QUOTIENT(U) + (IS_INEXACT && (x < 0) == (y < 0) ? 1U : 0U))              \
  BINARY(OP_FLOOR_DIVIDE_SIGNED, floorDivide, S,                                                   \
         (uint64_t)SIGNED_QUOTIENT(U) - (IS_INEXACT && (x < 0) != (y < 0) ? 1U : 0U))              \
  BINARY(OP_REMAINDER_UNSIGNED, remainder, U, x % UNSIGNED_DIVISOR)                                \
  BINARY(OP_REMAINDER_SIGNED, remainder, S, x % SIGNED_DIVISOR)                                    \
  BINARY(OP_MULTIPLY_HIGH_UNSIGNED, multiplyHigh, U, ((WideU)x * y) >> BITS(U))                    \
  BINARY(OP_MULTIPLY_HIGH_SIGNED, multiplyHigh, S, ((WideS)x * y) >> BITS(U))                      \
  BINARY(OP_POWER, power, S, power(x, y))                                                          \
  UNARY(OP_ABS, magnitude, S, x < 0 ? (U)(0 - (U)x) : (U)x)                                        \
  UNARY(OP_LEADING_ZEROS, leadingZeros, U, x ? __builtin_clzll(x) - (64 - BITS(U)) : BITS(U))      \
  UNARY(OP_TRAILING_ZEROS, trailingZeros, U, x ? __builtin_ctzll(x) : BITS(U))                     \
  UNARY(OP_COUNT_ONES, countOnes, U, __builtin_popcountll(x))

#define FOR_EACH_WIDTH(WIDTH)                                                                      \
  WIDTH(U8, S8, U16, S16)                                                                          \
  WIDTH(U16, S16, U32, S32)                                                                        \
  WIDTH(U32, S32, U64, S64)                                                                        \
  WIDTH(U64, S64, U128, S128)

#define DEFINE_WIDTH(U, S, WideU, WideS)                                                           \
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
  LANES(OP_COMPARE_UNSIGNED, U, U8) = compare##U;                                                  \
  LANES(OP_COMPARE_SIGNED, S, U8) = compare##S;

DEFINE_ADDER(addIntegerKernels) { FOR_EACH_WIDTH(ADD_WIDTH) }
