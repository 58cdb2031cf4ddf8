#include "passes/eval/libm.h"

#include "passes/eval/complex_libm.h"
#include "passes/eval/lanes.h"

#include <math.h>

typedef struct {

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

#define UNARY(name, forF32, forF64) {forF32, forF64, NULL, NULL},
#define BINARY(name, forF32, forF64) {NULL, NULL, forF32, forF64},
static const LibmRow rows[] = {FOR_EACH_LIBM_FUNCTION(UNARY, BINARY)};

_Static_assert(COUNT_OF(rows) <= MAX_LIBM_ROWS, "Kernels has a place per row");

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
