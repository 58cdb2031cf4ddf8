// The scalar ops that pass bits along, whatever they mean, and assertions.

#include "passes/eval/scalar/emitters.h"

bool emitBitcast(ScalarOp *op) {
  op->out[0] = op->in[0];
  return mlirOperationGetNumOperands(op->op) == 1 && mlirOperationGetNumResults(op->op) == 1 &&
         op->inType[0].bits == op->outType.bits && op->inType[0].size == op->outType.size;
}

bool emitChoice(ScalarOp *op) {
  Scalar chosen = selectScalar(op->builder, op->operands[0], op->operands[1], op->operands[2]);
  op->out[0] = chosen.value;
  op->poison = chosen.poison;
  return true;
}

bool emitPairOrPart(ScalarOp *op) {
  op->out[0] =
      emitLanes(op->builder, op->opcode, op->outType.size, 0, op->in[0], op->in[1], NO_REGISTER);
  return true;
}

bool emitAssertion(ScalarOp *op) {
  emitRequirement(op->builder, useScalar(op->builder, op->operands[0]), REASON_ASSERTION);
  return true;
}
