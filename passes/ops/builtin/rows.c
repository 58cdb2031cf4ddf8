#include "passes/ops/interpreter/rule.h"

/// Upstream's conversions use it to change an integer's signedness; any other use is unknown.
static Register changeSignedness(ScalarOp *op) {
  bool isOfIntegers = emitBitcast(op) != NO_REGISTER &&
                      mlirTypeIsAInteger(elementTypeOf(operandType(op->op, 0))) &&
                      mlirTypeIsAInteger(elementTypeOf(resultType(op->op, 0)));
  return isOfIntegers ? op->in[0] : NO_REGISTER;
}

const OpRow builtinRows[] = {
    {"builtin.unrealized_conversion_cast", .scalar = {changeSignedness, OP_COPY, 0},
     .traits = TRAIT_REINTERPRETS},
    {"builtin.", .traits = 0},
};
