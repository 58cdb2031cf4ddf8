// The functions that the kernels share with C's math library. Each real one is within one ULP.

#ifndef PRERUN_EVAL_LIBM_H
#define PRERUN_EVAL_LIBM_H

#include "passes/eval/kernels.h"

/// The parameters of OP_FLOAT_LIBM.
enum {
  LIBM_acos,
  LIBM_acosh,
  LIBM_asin,
  LIBM_asinh,
  LIBM_atan,
  LIBM_atan2,
  LIBM_atanh,
  LIBM_cbrt,
  LIBM_cos,
  LIBM_cosh,
  LIBM_erf,
  LIBM_erfc,
  LIBM_exp,
  LIBM_exp2,
  LIBM_expm1,
  LIBM_fmod,
  LIBM_log,
  LIBM_log10,
  LIBM_log1p,
  LIBM_log2,
  LIBM_pow,
  LIBM_sin,
  LIBM_sinh,
  LIBM_tan,
  LIBM_tanh,
  NUM_LIBM_FUNCTIONS
};
_Static_assert((int)NUM_LIBM_FUNCTIONS <= MAX_LIBM_ROWS, "Kernels has a place per function");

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

/// The C library's, one lane at a time, for what the vector formulas leave.
LaneKernel complexLibmF32, complexLibmF64;

#endif // PRERUN_EVAL_LIBM_H
