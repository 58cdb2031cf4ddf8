// The functions that the C library computes. Each real one is within one ULP.

#ifndef PRERUN_EVAL_LIBM_H
#define PRERUN_EVAL_LIBM_H

#include "passes/eval/kernels.h"

/// Each real function, and the way to compute it for f32 and for f64: in the type's OWN precision,
/// or in a WIDER one where glibc's result is up to 3 ULPs off.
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

/// Each complex function, with its value at `z` as complex_libm.c computes it in a wider type.
/// Zeros, infinities and branch cuts follow C's Annex G. A real result comes as a real part.
/// The exponent of POWI is a 64-bit integer.
#define FOR_EACH_COMPLEX_FUNCTION(DO, F, l)                                                        \
  DO(MUL, z *load##F(second, i))                                                                   \
  DO(DIV, z / load##F(second, i))                                                                  \
  DO(ABS, cabs##l(z))                                                                              \
  DO(ATAN2, atan2##F(z, load##F(second, i)))                                                       \
  DO(COS, ccos##l(z))                                                                              \
  DO(EXP, cexp##l(z))                                                                              \
  DO(EXPM1, expm1##F(z))                                                                           \
  DO(LOG, clog##l(z))                                                                              \
  DO(LOG1P, log1p##F(z))                                                                           \
  DO(POW, load##F(second, i) == 0 ? 1 : cpow##l(z, load##F(second, i)))                            \
  DO(POWI, powi##F(z, ((const S64 *)second)[i]))                                                   \
  DO(RSQRT, 1 / csqrt##l(z))                                                                       \
  DO(SIGN, z == 0 ? z : z / cabs##l(z))                                                            \
  DO(SIN, csin##l(z))                                                                              \
  DO(SQRT, csqrt##l(z))                                                                            \
  DO(TAN, ctan##l(z))                                                                              \
  DO(TANH, ctanh##l(z))

/// The parameters of OP_COMPLEX_LIBM: COMPLEX_MUL and so on.
#define COMPLEX_CONSTANT(name, value) COMPLEX_##name,
typedef enum { COMPLEX_NONE, FOR_EACH_COMPLEX_FUNCTION(COMPLEX_CONSTANT, , ) } ComplexFunction;

/// The first calls the second.
void addLibmKernels(Kernels *kernels);
void addComplexLibmKernels(Kernels *kernels);

#endif // PRERUN_EVAL_LIBM_H
