#include "passes/eval/libm.h"

#include "passes/eval/complex_libm.h"
#include "passes/eval/kernels/lanes.h"

#include <math.h>

typedef struct {
  const char *opName;
  float (*unaryF32)(float);
  double (*unaryF64)(double);
  float (*binaryF32)(float, float);
  double (*binaryF64)(double, double);
} LibmRow;

// glibc's own are up to 3 ULPs off for these, so they are computed in a wider type.
#define WIDENED_F32(name)                                                                          \
  static float name##ViaF64(float x) { return (float)name((WiderF32)x); }
#define WIDENED_F64(name)                                                                          \
  static double name##ViaLong(double x) { return (double)name##l(x); }
#define WIDENED(name) WIDENED_F32(name) WIDENED_F64(name)
WIDENED(acosh)
WIDENED(asinh)
WIDENED(atanh)
WIDENED_F64(cbrt)
WIDENED(cosh)
WIDENED_F64(erf)
WIDENED(erfc)
WIDENED(log10)
WIDENED_F32(log1p)
WIDENED(sinh)
WIDENED_F32(tan)
WIDENED(tanh)

static float atan2ViaF64(float y, float x) { return (float)atan2((WiderF32)y, (WiderF32)x); }

#define UNARY(name, forF32, forF64) {"math." #name, forF32, forF64, NULL, NULL}
#define BINARY(opName, forF32, forF64) {opName, NULL, NULL, forF32, forF64}

static const LibmRow rows[] = {
    UNARY(acos, acosf, acos),
    UNARY(acosh, acoshViaF64, acoshViaLong),
    UNARY(asin, asinf, asin),
    UNARY(asinh, asinhViaF64, asinhViaLong),
    UNARY(atan, atanf, atan),
    UNARY(atanh, atanhViaF64, atanhViaLong),
    UNARY(cbrt, cbrtf, cbrtViaLong),
    UNARY(cos, cosf, cos),
    UNARY(cosh, coshViaF64, coshViaLong),
    UNARY(erf, erff, erfViaLong),
    UNARY(erfc, erfcViaF64, erfcViaLong),
    UNARY(exp, expf, exp),
    UNARY(exp2, exp2f, exp2),
    UNARY(expm1, expm1f, expm1),
    UNARY(log, logf, log),
    UNARY(log10, log10ViaF64, log10ViaLong),
    UNARY(log1p, log1pViaF64, log1p),
    UNARY(log2, log2f, log2),
    UNARY(sin, sinf, sin),
    UNARY(sinh, sinhViaF64, sinhViaLong),
    UNARY(tan, tanViaF64, tan),
    UNARY(tanh, tanhViaF64, tanhViaLong),
    BINARY("math.atan2", atan2ViaF64, atan2),
    BINARY("math.powf", powf, pow),
    BINARY("arith.remf", fmodf, fmod),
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
  addComplexLibmKernels(kernels);
}
