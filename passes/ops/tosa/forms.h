// TOSA's verifiers admit more than upstream's lowering handles. These sort out which is which.

#ifndef PRERUN_OPS_TOSA_FORMS_H
#define PRERUN_OPS_TOSA_FORMS_H

#include "passes/ops/interpreter/rule.h"

/// The element type that the lowering is shown in place of that of the tensor type `type`.
MlirType tosaLoweredElement(MlirOperation op, MlirType type);

/// Whether the lowering would crash on `op`, or compute something that the op does not mean,
/// whatever its data. tosa_faults.h has the faults that depend on the data.
bool tosaLoweringIsFaulty(MlirOperation op, Value *const *operands);

/// Whether the elements of `type` are integers that cannot be negative. A boolean is one.
bool tosaIsUnsigned(MlirType type);

bool tosaHasMode(MlirOperation op, const char *attribute, const char *mode);

/// Output i of a tosa.resize lies at input `(i * denominator + offset) / numerator`.
typedef struct {
  int64_t inputs, outputs, numerator, denominator, offset, border;
} ResizeAxis;

/// For a tosa.resize that has run. `axis` is 0 for the height and 1 for the width.
ResizeAxis tosaResizeAxis(const Call *call, int axis);

#endif // PRERUN_OPS_TOSA_FORMS_H
