#include "passes/eval/libm.h"

#include "passes/eval/lanes.h"

#include <math.h>

/// The C function that each way calls.
#define OWN_F32(name) name##f
#define OWN_F64(name) name
#define WIDER_F32(name) name
#define WIDER_F64(name) name##l

/// The type that each way takes its arguments in.
#define OWN_TYPE(F) F
#define WIDER_TYPE(F) Wider##F

#define UNARY(name, F, way) LANE_KERNEL(name##F, F, F, F, F, way##_##F(name)((way##_TYPE(F))a[i]))
#define BINARY(name, F, way)                                                                       \
  LANE_KERNEL(name##F, F, F, F, F, way##_##F(name)((way##_TYPE(F))a[i], (way##_TYPE(F))b[i]))
#define DEFINE_KERNELS(name, KERNEL, forF32, forF64)                                               \
  KERNEL(name, F32, forF32) KERNEL(name, F64, forF64)
FOR_EACH_LIBM_FUNCTION(DEFINE_KERNELS)

#define LIST_KERNELS(name, ...) {name##F32, name##F64},
static LaneKernel *const byFunction[][2] = {FOR_EACH_LIBM_FUNCTION(LIST_KERNELS)};
_Static_assert(COUNT_OF(byFunction) <= MAX_LIBM_ROWS, "Kernels has a place per function");

#define DISPATCH(column) byFunction[parameter][column](to, first, second, NULL, count, 0)
static void libmF32(LANE_PARAMETERS) { DISPATCH(0); }
static void libmF64(LANE_PARAMETERS) { DISPATCH(1); }

void addLibmKernels(Kernels *kernels) {
  LANES(OP_FLOAT_LIBM, F32, F32) = libmF32;
  LANES(OP_FLOAT_LIBM, F64, F64) = libmF64;
  addComplexLibmKernels(kernels);
}
