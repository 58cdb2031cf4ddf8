// Integer division. No instruction set has it for vectors, but a float that holds both operands
// gives a quotient whose whole part is exact.

#include "passes/eval/lanes.h"

static inline int64_t smallQuotient(int64_t x, int64_t y) {
  return fromSmallF64(__builtin_trunc(toSmallF64(x) / toSmallF64(y)));
}

static bool areSmall(const U64 *a, const U64 *b, int64_t count, bool isSigned) {
  uint64_t offset = (uint64_t)isSigned << 50, allBits = 0;
  for (int64_t i = 0; i < count; ++i)
    allBits |= (a[i] + offset) | (b[i] + offset);
  return allBits >> 51 == 0;
}

#define IS_SIGNED(T) ((T) - 1 < 1)

#ifdef __AVX512DQ__
/// The inverse is a little too small, so no step overshoots. Two steps leave less than two.
static inline uint64_t largeQuotient(uint64_t x, uint64_t y, bool isSigned) {
  uint64_t signOfX = isSigned ? 0 - (x >> 63) : 0, signOfY = isSigned ? 0 - (y >> 63) : 0;
  x = (x ^ signOfX) - signOfX;
  y = (y ^ signOfY) - signOfY;
  double inverse = (1 - 0x1p-50) / (double)y;
  uint64_t quotient = (uint64_t)((double)x * inverse);
  quotient += (uint64_t)((double)(x - quotient * y) * inverse);
  quotient += x - quotient * y >= y;
  return (quotient ^ signOfX ^ signOfY) - (signOfX ^ signOfY);
}
#define LARGE(x, y) largeQuotient((uint64_t)(x), (uint64_t)(y), IS_SIGNED(__typeof__(x)))
#else
#define LARGE(x, y) (x) / (y)
#endif

#define IN_F32(x, y) (int32_t)((float)(x) / (float)(y))
#define IN_F64(x, y) (double)(x) / (double)(y)
#define SMALL(x, y) smallQuotient((int64_t)(x), (int64_t)(y))

/// Each result, from x and y, their truncated quotient q and the remainder r.
#define UNSIGNED_OPS(OP, ...)                                                                      \
  OP(OP_DIVIDE_UNSIGNED, divide, q, __VA_ARGS__)                                                   \
  OP(OP_REMAINDER_UNSIGNED, remainder, r, __VA_ARGS__)                                             \
  OP(OP_CEIL_DIVIDE_UNSIGNED, ceilDivide, q + (r != 0), __VA_ARGS__)
#define SIGNED_OPS(OP, ...)                                                                        \
  OP(OP_DIVIDE_SIGNED, divide, q, __VA_ARGS__)                                                     \
  OP(OP_REMAINDER_SIGNED, remainder, r, __VA_ARGS__)                                               \
  OP(OP_CEIL_DIVIDE_SIGNED, ceilDivide, q + ((r != 0) & ((x ^ y) >= 0)), __VA_ARGS__)              \
  OP(OP_FLOOR_DIVIDE_SIGNED, floorDivide, q - ((r != 0) & ((x ^ y) < 0)), __VA_ARGS__)

/// U is T without a sign. Divisors that would trap are replaced; the program has refused them.
#define DIVISION_KERNEL(name, result, T, U, QUOTIENT)                                              \
  static inline T name##Lane(T x, T y) {                                                           \
    T lowest = (T)((U)1 << (8 * sizeof(T) - 1));                                                   \
    y = (y == 0) | (IS_SIGNED(T) & (y == (T) - 1) & (x == lowest)) ? 1 : y;                        \
    U q = (U)(T)(QUOTIENT(x, y));                                                                  \
    __attribute__((unused)) U r = (U)((U)x - 1U * q * (U)y);                                       \
    return (T)(result);                                                                            \
  }                                                                                                \
  LANE_KERNEL(name, T, T, T, T, name##Lane(a[i], b[i]))

#define NARROW_KERNEL(opcode, name, result, T, U, QUOTIENT)                                        \
  DIVISION_KERNEL(name##T, result, T, U, QUOTIENT)

#define WIDE_KERNEL(opcode, name, result, T, U, QUOTIENT)                                          \
  DIVISION_KERNEL(name##T##Small, result, T, U, QUOTIENT)                                          \
  DIVISION_KERNEL(name##T##Large, result, T, U, LARGE)                                             \
  static void name##T(LANE_PARAMETERS) {                                                           \
    LaneKernel *kernel =                                                                           \
        areSmall(first, second, count, IS_SIGNED(T)) ? name##T##Small : name##T##Large;            \
    kernel(to, first, second, NULL, count, 0);                                                     \
  }

#define WIDTH(OP, U, S, QUOTIENT) UNSIGNED_OPS(OP, U, U, QUOTIENT) SIGNED_OPS(OP, S, U, QUOTIENT)
#define FOR_EACH_KERNEL(NARROW, WIDE)                                                              \
  WIDTH(NARROW, U8, S8, IN_F32)                                                                    \
  WIDTH(NARROW, U16, S16, IN_F32)                                                                  \
  WIDTH(NARROW, U32, S32, IN_F64)                                                                  \
  WIDTH(WIDE, U64, S64, SMALL)
FOR_EACH_KERNEL(NARROW_KERNEL, WIDE_KERNEL)

#define ADD_DIVISION(opcode, name, result, T, ...) LANES(opcode, T, T) = name##T;
DEFINE_ADDER(addDivisionKernels) { FOR_EACH_KERNEL(ADD_DIVISION, ADD_DIVISION) }
