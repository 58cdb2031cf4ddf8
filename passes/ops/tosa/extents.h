// What TOSA's elementwise shape ops do to an extent, for both the evaluator and shape refinement.

#ifndef PRERUN_OPS_TOSA_EXTENTS_H
#define PRERUN_OPS_TOSA_EXTENTS_H

#include "capi/core/ir.h"

/// False where TOSA leaves the result undefined. An op of one operand gets it twice.
bool applyTosaShapeOp(MlirOperation op, int64_t a, int64_t b, int64_t *result);

#endif // PRERUN_OPS_TOSA_EXTENTS_H
