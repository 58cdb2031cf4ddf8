// Evaluates quant.qcast and quant.dcast.

#ifndef PRERUN_OPS_QUANT_CASTS_H
#define PRERUN_OPS_QUANT_CASTS_H

#include "passes/ops/interpreter/rule.h"

Runner runQuantCast;

/// For a type with one scale. The other types need the position of each element.
ScalarEmitter castPerLayer;

/// The quantised type of a cast's operand or result.
MlirType quantizedTypeOf(MlirOperation cast);

/// The result of either cast. `scale` is an f32 or f64, and `zeroPoint` a 64-bit integer.
Register emitQuantCast(ScalarOp *op, Register scale, Register zeroPoint);

#endif // PRERUN_OPS_QUANT_CASTS_H
