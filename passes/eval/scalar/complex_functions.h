// Upstream lowers the complex ops to formulas that overflow, cancel or cross a branch cut for some
// inputs. Each result is therefore checked against the C library's.

#ifndef PRERUN_EVAL_SCALAR_COMPLEX_FUNCTIONS_H
#define PRERUN_EVAL_SCALAR_COMPLEX_FUNCTIONS_H

#include "passes/eval/complex_libm.h"
#include "passes/eval/scalar/scalar.h"

/// The result of `op`, with the requirement that `lowered`, which upstream computes, is close to
/// it. A product or quotient keeps the lowering's rounding.
Scalar emitComplexFunction(Builder *builder, MlirOperation op, ComplexFunction function,
                           const Scalar *operands, Scalar lowered);

#endif // PRERUN_EVAL_SCALAR_COMPLEX_FUNCTIONS_H
