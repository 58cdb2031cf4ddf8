#include "passes/ops/tosa/extents.h"

#include "passes/ops/tosa/evaluation.h"

bool applyTosaShapeOp(MlirOperation op, int64_t a, int64_t b, int64_t *result) {
  int kind = opRowOf(op)->parameter;
  if (kind == OP_ADD)
    return !__builtin_add_overflow(a, b, result);
  if (kind == OP_SUBTRACT)
    return !__builtin_sub_overflow(a, b, result);
  if (kind == OP_MULTIPLY)
    return !__builtin_mul_overflow(a, b, result);
  if (kind == OP_MAX_SIGNED)
    *result = maxInt(a, b);
  else if (kind == OP_MIN_SIGNED)
    *result = minInt(a, b);
  else if (kind == EXTENT_EXP2)
    return a >= 0 && a < 63 && (*result = (int64_t)1 << a);
  else if (a < 0 || b <= 0)
    return false;
  else if (kind == OP_CEIL_DIVIDE_SIGNED)
    *result = divideRoundingUp(a, b);
  else if (kind == OP_FLOOR_DIVIDE_SIGNED)
    *result = a / b;
  else if (kind == OP_REMAINDER_SIGNED)
    *result = a % b;
  else
    *result = 63 - __builtin_clzll((uint64_t)a) + (kind == EXTENT_LOG2_CEIL && a & (a - 1));
  return true;
}
