// The ops that execution hands to the C library, and that the evaluator therefore does too.

#ifndef PRERUN_EVAL_LIBM_H
#define PRERUN_EVAL_LIBM_H

#include "passes/eval/kernels.h"

/// The parameter of OP_FLOAT_LIBM for the op of that name, or -1.
int libmRowOf(MlirStringRef opName);

void addLibmKernels(Kernels *kernels);

#endif // PRERUN_EVAL_LIBM_H
