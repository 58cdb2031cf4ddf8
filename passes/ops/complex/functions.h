// Upstream lowers the complex ops to formulas that overflow, cancel or cross a branch cut for some
// inputs. Each result is therefore checked against the C library's.

#ifndef PRERUN_OPS_COMPLEX_FUNCTIONS_H
#define PRERUN_OPS_COMPLEX_FUNCTIONS_H

#include "passes/ops/interpreter/conversion.h"

/// Requires that `*lowered`, which upstream computes, is close to the ComplexFunction that is the
/// parameter of the op's row, and replaces it by that. A product or quotient keeps its rounding.
void checkComplexFunction(Builder *builder, MlirOperation op, const Scalar *operands,
                          Scalar *lowered);

#endif // PRERUN_OPS_COMPLEX_FUNCTIONS_H
