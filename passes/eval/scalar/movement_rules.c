// The scalar ops that pass bits along, whatever they mean, and assertions.

#include "passes/eval/scalar/emitters.h"

Register emitBitcast(ScalarOp *op) {
  bool fits = mlirOperationGetNumOperands(op->op) == 1 && mlirOperationGetNumResults(op->op) == 1 &&
              op->inType[0].bits == op->outType.bits && op->inType[0].size == op->outType.size;
  return fits ? op->in[0] : NO_REGISTER;
}

Register emitChoice(ScalarOp *op) {
  Scalar chosen = selectScalar(op->builder, op->operands[0], op->operands[1], op->operands[2]);
  op->poison = chosen.poison;
  return chosen.value;
}

Register emitPairOrPart(ScalarOp *op) {
  return emitLanes(op->builder, op->opcode, op->outType.size, 0, op->in[0], op->in[1], NO_REGISTER);
}

Register emitAssertion(ScalarOp *op) {
  emitRequirement(op->builder, useScalar(op->builder, op->operands[0]), REASON_ASSERTION);
  return op->in[0];
}
