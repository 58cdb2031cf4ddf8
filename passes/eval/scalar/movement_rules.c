// The scalar ops that pass bits along, whatever they mean, and assertions.

#include "passes/eval/scalar/scalar.h"

static bool reinterpret(ScalarOp *op) {
  op->out[0] = op->in[0];
  return mlirOperationGetNumOperands(op->op) == 1 && mlirOperationGetNumResults(op->op) == 1 &&
         op->inType[0].bits == op->outType.bits && op->inType[0].size == op->outType.size;
}

/// Upstream's conversions use it to change an integer's signedness; any other use is unknown.
static bool changeSignedness(ScalarOp *op) {
  return reinterpret(op) && mlirTypeIsAInteger(elementTypeOf(operandType(op->op, 0))) &&
         mlirTypeIsAInteger(elementTypeOf(resultType(op->op, 0)));
}

static bool choose(ScalarOp *op) {
  Scalar chosen = selectScalar(op->builder, op->operands[0], op->operands[1], op->operands[2]);
  op->out[0] = chosen.value;
  op->poison = chosen.poison;
  return true;
}

static bool pairOrPart(ScalarOp *op) {
  op->out[0] =
      emitLanes(op->builder, op->opcode, op->outType.size, 0, op->in[0], op->in[1], NO_REGISTER);
  return true;
}

static bool assertion(ScalarOp *op) {
  emitRequirement(op->builder, useScalar(op->builder, op->operands[0]), REASON_ASSERTION);
  return true;
}

const ScalarRule movementRules[] = {
    {"arith.bitcast", reinterpret, OP_COPY, 0},
    {"complex.bitcast", reinterpret, OP_COPY, 0},
    {"tensor.bitcast", reinterpret, OP_COPY, 0},
    {"quant.scast", reinterpret, OP_COPY, 0},
    {"builtin.unrealized_conversion_cast", changeSignedness, OP_COPY, 0},
    {"arith.select", choose, OP_SELECT, 0},
    {"complex.create", pairOrPart, OP_PAIR, 0},
    {"complex.re", pairOrPart, OP_FIRST, 0},
    {"complex.im", pairOrPart, OP_SECOND, 0},
    {"cf.assert", assertion, OP_REQUIRE, 0},
    {0},
};
