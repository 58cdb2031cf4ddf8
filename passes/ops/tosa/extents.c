#include "passes/ops/tosa/extents.h"

bool applyTosaShapeOp(MlirOperation op, int64_t a, int64_t b, int64_t *result) {
  if (opIs(op, "tosa.add_shape"))
    return !__builtin_add_overflow(a, b, result);
  if (opIs(op, "tosa.sub_shape"))
    return !__builtin_sub_overflow(a, b, result);
  if (opIs(op, "tosa.mul_shape"))
    return !__builtin_mul_overflow(a, b, result);
  if (opIs(op, "tosa.max_shape"))
    *result = maxInt(a, b);
  else if (opIs(op, "tosa.min_shape"))
    *result = minInt(a, b);
  else if (opIs(op, "tosa.exp2_shape"))
    return a >= 0 && a < 63 && (*result = (int64_t)1 << a);
  else if (a < 0 || b <= 0)
    return false;
  else if (opIs(op, "tosa.div_ceil_shape"))
    *result = divideRoundingUp(a, b);
  else if (opIs(op, "tosa.div_floor_shape"))
    *result = a / b;
  else if (opIs(op, "tosa.mod_shape"))
    *result = a % b;
  else
    *result = 63 - __builtin_clzll((uint64_t)a) + (opIs(op, "tosa.log2_ceil_shape") && a & (a - 1));
  return true;
}
