// TOSA's verifiers admit more than upstream's lowering handles. These sort out which is which.

#ifndef PRERUN_EVAL_OPS_TOSA_FORMS_H
#define PRERUN_EVAL_OPS_TOSA_FORMS_H

#include "passes/eval/ops/rule.h"

/// The element type that the lowering is shown in place of that of the tensor type `type`.
MlirType tosaLoweredElement(MlirOperation op, MlirType type);

/// Whether the lowering would crash on `op`, or compute something that the op does not mean.
bool tosaLoweringIsFaulty(MlirOperation op, Value *const *operands);

#endif // PRERUN_EVAL_OPS_TOSA_FORMS_H
