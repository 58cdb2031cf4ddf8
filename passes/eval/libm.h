// The real functions that the C library computes, each to within one ULP.

#ifndef PRERUN_EVAL_LIBM_H
#define PRERUN_EVAL_LIBM_H

#include "passes/eval/kernels.h"

/// Each function, and the way to compute it for f32 and for f64: in the type's OWN precision, or in
/// a WIDER one where glibc's result is up to 3 ULPs off.
#define FOR_EACH_LIBM_FUNCTION(DO)                                                                 \
  DO(acos, UNARY, OWN, OWN)                                                                        \
  DO(acosh, UNARY, WIDER, WIDER)                                                                   \
  DO(asin, UNARY, OWN, OWN)                                                                        \
  DO(asinh, UNARY, WIDER, WIDER)                                                                   \
  DO(atan, UNARY, OWN, OWN)                                                                        \
  DO(atanh, UNARY, WIDER, WIDER)                                                                   \
  DO(cbrt, UNARY, OWN, WIDER)                                                                      \
  DO(cos, UNARY, OWN, OWN)                                                                         \
  DO(cosh, UNARY, WIDER, WIDER)                                                                    \
  DO(erf, UNARY, OWN, WIDER)                                                                       \
  DO(erfc, UNARY, WIDER, WIDER)                                                                    \
  DO(exp, UNARY, OWN, OWN)                                                                         \
  DO(exp2, UNARY, OWN, OWN)                                                                        \
  DO(expm1, UNARY, OWN, OWN)                                                                       \
  DO(log, UNARY, OWN, OWN)                                                                         \
  DO(log10, UNARY, WIDER, WIDER)                                                                   \
  DO(log1p, UNARY, WIDER, OWN)                                                                     \
  DO(log2, UNARY, OWN, OWN)                                                                        \
  DO(sin, UNARY, OWN, OWN)                                                                         \
  DO(sinh, UNARY, WIDER, WIDER)                                                                    \
  DO(tan, UNARY, WIDER, OWN)                                                                       \
  DO(tanh, UNARY, WIDER, WIDER)                                                                    \
  DO(atan2, BINARY, WIDER, OWN)                                                                    \
  DO(pow, BINARY, OWN, OWN)                                                                        \
  DO(fmod, BINARY, OWN, OWN)

/// The parameters of OP_FLOAT_LIBM: LIBM_acos and so on.
#define LIBM_CONSTANT(name, ...) LIBM_##name,
enum { FOR_EACH_LIBM_FUNCTION(LIBM_CONSTANT) };

void addLibmKernels(Kernels *kernels);

#endif // PRERUN_EVAL_LIBM_H
