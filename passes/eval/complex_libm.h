// The complex functions, computed by the C library in a wider type. Zeros, infinities and branch
// cuts follow C's Annex G.

#ifndef PRERUN_EVAL_COMPLEX_LIBM_H
#define PRERUN_EVAL_COMPLEX_LIBM_H

#include "passes/eval/kernels.h"

/// The parameters of OP_COMPLEX_LIBM. A real result comes as a real part. The exponent of
/// COMPLEX_POWI is a 64-bit integer.
typedef enum {
  COMPLEX_MUL,
  COMPLEX_DIV,
  COMPLEX_ABS,
  COMPLEX_ATAN2,
  COMPLEX_COS,
  COMPLEX_EXP,
  COMPLEX_EXPM1,
  COMPLEX_LOG,
  COMPLEX_LOG1P,
  COMPLEX_POW,
  COMPLEX_POWI,
  COMPLEX_RSQRT,
  COMPLEX_SIGN,
  COMPLEX_SIN,
  COMPLEX_SQRT,
  COMPLEX_TAN,
  COMPLEX_TANH
} ComplexFunction;

/// The ComplexFunction of the op of that name, or -1.
int complexLibmRowOf(MlirStringRef opName);

void addComplexLibmKernels(Kernels *kernels);

#endif // PRERUN_EVAL_COMPLEX_LIBM_H
