// The real functions that the C library computes, each to within one ULP.

#ifndef PRERUN_EVAL_LIBM_H
#define PRERUN_EVAL_LIBM_H

#include "passes/eval/kernels.h"

/// The parameter of OP_FLOAT_LIBM for the op of that name, or -1.
int libmRowOf(MlirStringRef opName);

void addLibmKernels(Kernels *kernels);

#endif // PRERUN_EVAL_LIBM_H
