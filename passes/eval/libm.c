#include "passes/eval/libm.h"

#include "passes/eval/kernels/lanes.h"

#include <math.h>

typedef struct {
  const char *opName;
  float (*unaryF32)(float);
  double (*unaryF64)(double);
  float (*binaryF32)(float, float);
  double (*binaryF64)(double, double);
} LibmRow;

#define UNARY(name) {"math." #name, name##f, name, NULL, NULL}
#define BINARY(opName, name) {opName, NULL, NULL, name##f, name}

static const LibmRow rows[] = {
    UNARY(acos),
    UNARY(acosh),
    UNARY(asin),
    UNARY(asinh),
    UNARY(atan),
    UNARY(atanh),
    UNARY(cbrt),
    UNARY(cos),
    UNARY(cosh),
    UNARY(erf),
    UNARY(erfc),
    UNARY(exp),
    UNARY(exp2),
    UNARY(expm1),
    UNARY(log),
    UNARY(log10),
    UNARY(log1p),
    UNARY(log2),
    UNARY(sin),
    UNARY(sinh),
    UNARY(tan),
    UNARY(tanh),
    BINARY("math.atan2", atan2),
    BINARY("math.powf", pow),
    BINARY("arith.remf", fmod),
};

_Static_assert(COUNT_OF(rows) <= MAX_LIBM_ROWS, "Kernels has a place per row");

int libmRowOf(MlirStringRef opName) {
  for (int row = 0; row < (int)COUNT_OF(rows); ++row)
    if (refEquals(opName, rows[row].opName))
      return row;
  return -1;
}

#define LIBM_KERNEL(F)                                                                             \
  LANE_KERNEL(libm##F, F, F, F, F,                                                                 \
              rows[parameter].unary##F ? rows[parameter].unary##F(a[i])                            \
                                       : rows[parameter].binary##F(a[i], b[i]))
LIBM_KERNEL(F32)
LIBM_KERNEL(F64)

void addLibmKernels(Kernels *kernels) {
  LANES(OP_FLOAT_LIBM, F32, F32) = libmF32;
  LANES(OP_FLOAT_LIBM, F64, F64) = libmF64;
}
