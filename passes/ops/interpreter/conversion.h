// Brings an op to the evaluator's core through upstream's own lowering. The op is lowered alone, in
// a scratch function whose arguments are its data. A TOSA op stays where that lowering does not
// give what the specification does.

#ifndef PRERUN_OPS_INTERPRETER_CONVERSION_H
#define PRERUN_OPS_INTERPRETER_CONVERSION_H

#include "passes/ops/interpreter/rule.h"

typedef struct Conversion Conversion;

/// Null if upstream has none for ops of that name.
const Conversion *findConversion(MlirStringRef opName);

/// A function with the op's operands and results, which lives as long as its cache, or null
/// with the engine's reason set. Without `operands`, it works on the elements of the op's types.
MlirOperation convertOp(Evaluator *evaluator, MlirOperation op, Value *const *operands);

#endif // PRERUN_OPS_INTERPRETER_CONVERSION_H
