// The real functions that the C library computes, each to within one ULP.

#ifndef PRERUN_EVAL_LIBM_H
#define PRERUN_EVAL_LIBM_H

#include "passes/eval/kernels.h"

/// Each function, with what computes it for f32 and for f64.
#define FOR_EACH_LIBM_FUNCTION(UNARY, BINARY)                                                      \
  UNARY(acos, acosf, acos)                                                                         \
  UNARY(acosh, acoshViaF64, acoshViaLong)                                                          \
  UNARY(asin, asinf, asin)                                                                         \
  UNARY(asinh, asinhViaF64, asinhViaLong)                                                          \
  UNARY(atan, atanf, atan)                                                                         \
  UNARY(atanh, atanhViaF64, atanhViaLong)                                                          \
  UNARY(cbrt, cbrtf, cbrtViaLong)                                                                  \
  UNARY(cos, cosf, cos)                                                                            \
  UNARY(cosh, coshViaF64, coshViaLong)                                                             \
  UNARY(erf, erff, erfViaLong)                                                                     \
  UNARY(erfc, erfcViaF64, erfcViaLong)                                                             \
  UNARY(exp, expf, exp)                                                                            \
  UNARY(exp2, exp2f, exp2)                                                                         \
  UNARY(expm1, expm1f, expm1)                                                                      \
  UNARY(log, logf, log)                                                                            \
  UNARY(log10, log10ViaF64, log10ViaLong)                                                          \
  UNARY(log1p, log1pViaF64, log1p)                                                                 \
  UNARY(log2, log2f, log2)                                                                         \
  UNARY(sin, sinf, sin)                                                                            \
  UNARY(sinh, sinhViaF64, sinhViaLong)                                                             \
  UNARY(tan, tanViaF64, tan)                                                                       \
  UNARY(tanh, tanhViaF64, tanhViaLong)                                                             \
  BINARY(atan2, atan2ViaF64, atan2)                                                                \
  BINARY(pow, powf, pow)                                                                           \
  BINARY(fmod, fmodf, fmod)

/// The parameters of OP_FLOAT_LIBM: LIBM_acos and so on.
#define LIBM_CONSTANT(name, forF32, forF64) LIBM_##name,
enum { FOR_EACH_LIBM_FUNCTION(LIBM_CONSTANT, LIBM_CONSTANT) };

void addLibmKernels(Kernels *kernels);

#endif // PRERUN_EVAL_LIBM_H
