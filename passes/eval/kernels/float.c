// f32 and f64 arithmetic. Narrower floats are computed in f32 and rounded after each op.

#include "passes/eval/lanes.h"

#include <math.h>

#define MATH(function, x) _Generic((x), float: function##f, default: function)
#define EITHER_IS_NAN (isnan(x) | isnan(y))

#define FLOAT_OPS(UNARY, BINARY, UNIFORM, FOLDING, F, belowHalf)                                   \
  FOLDING(OP_FLOAT_ADD, add, F, x + y)                                                             \
  FOLDING(OP_FLOAT_MULTIPLY, multiply, F, (x * y))                                                 \
  UNIFORM(OP_FLOAT_MINIMUM, minimum, F,                                                            \
          EITHER_IS_NAN ? x + y                                                                    \
                        : fromBits##F(bitsOf##F(x < y ? x : y) | bitsOf##F(y < x ? y : x)))        \
  UNIFORM(OP_FLOAT_MAXIMUM, maximum, F,                                                            \
          EITHER_IS_NAN ? x + y                                                                    \
                        : fromBits##F(bitsOf##F(x > y ? x : y) & bitsOf##F(y > x ? y : x)))        \
  UNIFORM(OP_FLOAT_MIN_NUMBER, minNumber, F, isnan(x) ? y : isnan(y) ? x : minimum##F(x, y))       \
  UNIFORM(OP_FLOAT_MAX_NUMBER, maxNumber, F, isnan(x) ? y : isnan(y) ? x : maximum##F(x, y))       \
  UNIFORM(OP_FLOAT_SUBTRACT, subtract, F, x - y)                                                   \
  UNIFORM(OP_FLOAT_DIVIDE, divide, F, x / y)                                                       \
  BINARY(OP_FLOAT_COPY_SIGN, copySign, F, MATH(copysign, x)(x, y))                                 \
  UNARY(OP_FLOAT_NEGATE, negate, F, -x)                                                            \
  UNARY(OP_FLOAT_ABS, magnitude, F, MATH(fabs, x)(x))                                              \
  UNARY(OP_FLOAT_SQRT, root, F, MATH(sqrt, x)(x))                                                  \
  UNARY(OP_FLOAT_FLOOR, down, F, MATH(floor, x)(x))                                                \
  UNARY(OP_FLOAT_CEIL, up, F, MATH(ceil, x)(x))                                                    \
  UNARY(OP_FLOAT_TRUNCATE, towardZero, F, MATH(trunc, x)(x))                                       \
  UNARY(OP_FLOAT_ROUND, nearestAway, F, MATH(trunc, x)(x + MATH(copysign, x)(belowHalf, x)))       \
  UNARY(OP_FLOAT_ROUND_EVEN, nearestEven, F, MATH(nearbyint, x)(x))

// The integers of a float's width.
typedef uint32_t UnsignedF32;
typedef uint64_t UnsignedF64;

/// The sum's own error tells on which side of it the exact one lies.
#define SUM_TO_ODD(F)                                                                              \
  static inline F sumToOdd##F(F x, F y) {                                                          \
    F sum = x + y, part = sum - x, error = (x - (sum - part)) + (y - part);                        \
    Unsigned##F bits = bitsOf##F(sum), isPast = (bits ^ bitsOf##F(error)) >> (8 * sizeof(F) - 1);  \
    return fromBits##F(islessgreater(error, 0) ? (bits - isPast) | 1 : bits);                      \
  }
SUM_TO_ODD(F32)
SUM_TO_ODD(F64)

LANE_KERNEL(fusedToOddInF64, F32, F32, F32, F32, roundToOdd(sumToOddF64((double)a[i] * b[i], c[i])))

/// The product of two narrow floats is exact in f32, unless it is near the end of f32's range.
static void fusedToOdd(LANE_PARAMETERS) {
  F32 *restrict out = to;
  const F32 *a = first, *b = second, *c = third;
  int anyExtreme = 0;
  for (int64_t i = 0; i < count; ++i) {
    float product = a[i] * b[i], size = fabsf(product);
    out[i] = sumToOddF32(product, c[i]);
    anyExtreme |= (size > 0x1p100F) | ((size < 0x1p-100F) & (a[i] != 0) & (b[i] != 0));
  }
  if (anyExtreme)
    fusedToOddInF64(out, a, b, c, count, 0);
}

#define FOR_EACH_WIDTH(WIDTH) WIDTH(F32, 0x1.fffffep-2F) WIDTH(F64, 0x1.fffffffffffffp-2)

#define DEFINE_WIDTH(F, belowHalf)                                                                 \
  FLOAT_OPS(UNARY_KERNEL, BINARY_KERNEL, UNIFORM_KERNEL, FOLDING_KERNEL, F, belowHalf)             \
  COMPARE_KERNEL(F, isunordered(a[i], b[i]))                                                       \
  LANE_KERNEL(fusedLanes##F, F, F, F, F, MATH(fma, a[i])(a[i], b[i], c[i]))
FOR_EACH_WIDTH(DEFINE_WIDTH)

#define ADD_WIDTH(F, belowHalf)                                                                    \
  FLOAT_OPS(ADD_KERNEL, ADD_KERNEL, ADD_UNIFORM_KERNEL, ADD_FOLDING_KERNEL, F, belowHalf)          \
  LANES(OP_COMPARE_FLOAT, F, U8) = compare##F;                                                     \
  LANES(OP_FLOAT_FMA, F, F) = fusedLanes##F;

DEFINE_ADDER(addFloatKernels) {
  FOR_EACH_WIDTH(ADD_WIDTH)
  LANES(OP_FLOAT_FMA_TO_ODD, F32, F32) = fusedToOdd;
}
