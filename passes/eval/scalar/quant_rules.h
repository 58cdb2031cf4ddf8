// quant.qcast and quant.dcast on one element.

#ifndef PRERUN_EVAL_SCALAR_QUANT_RULES_H
#define PRERUN_EVAL_SCALAR_QUANT_RULES_H

#include "passes/eval/scalar/scalar.h"

/// The quantised type of a cast's operand or result.
MlirType quantizedTypeOf(MlirOperation cast);

/// Sets the result of either cast. `scale` is an f32 or f64, and `zeroPoint` a 64-bit integer.
void emitQuantCast(ScalarOp *op, Register scale, Register zeroPoint);

#endif // PRERUN_EVAL_SCALAR_QUANT_RULES_H
