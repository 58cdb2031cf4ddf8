#include "passes/eval/scalar/scalar.h"

#include "mlir-c/AffineExpr.h"

Register emitNot(Builder *builder, Register condition) {
  Instruction test = *instructionAt(builder, condition);
  if (test.opcode >= OP_COMPARE_UNSIGNED && test.opcode <= OP_COMPARE_FLOAT)
    return emitCompare(builder, test.opcode, test.parameter ^ (LESS | EQUAL | GREATER | UNORDERED),
                       test.operands[0], test.operands[1]);
  return emitWithConstant(builder, OP_XOR, condition, 1);
}

Register useScalar(Builder *builder, Scalar scalar) {
  if (scalar.poison != NO_REGISTER)
    emitRequirement(builder, emitNot(builder, scalar.poison), REASON_POISON);
  return scalar.value;
}

void addPoison(ScalarOp *op, Register condition) {
  if (condition == NO_REGISTER ||
      (isConstant(op->builder, condition) && !constantBits(op->builder, condition)))
    return;
  op->poison = op->poison == NO_REGISTER || op->poison == condition
                   ? condition
                   : emitBinary(op->builder, OP_OR, op->poison, condition);
}

void requireUnlessPoison(ScalarOp *op, Register condition, Reason reason) {
  if (op->poison != NO_REGISTER)
    condition = emitBinary(op->builder, OP_OR, condition, op->poison);
  emitRequirement(op->builder, condition, reason);
}

static Register poisonOf(Builder *builder, Scalar scalar) {
  return scalar.poison == NO_REGISTER ? emitConstant(builder, 1, 0) : scalar.poison;
}

Scalar selectScalar(Builder *builder, Scalar condition, Scalar ifTrue, Scalar ifFalse) {
  ScalarOp select = {.builder = builder, .poison = condition.poison};
  if (ifTrue.poison != NO_REGISTER || ifFalse.poison != NO_REGISTER) {
    Register first = poisonOf(builder, ifTrue), second = poisonOf(builder, ifFalse);
    addPoison(&select, emitSelect(builder, condition.value, first, second));
  }
  return (Scalar){emitSelect(builder, condition.value, ifTrue.value, ifFalse.value), select.poison};
}

Register maskInteger(Builder *builder, Register lane, Element type) {
  if (type.bits == 8 * type.size)
    return lane;
  return emitWithConstant(builder, OP_AND, lane, ((uint64_t)1 << type.bits) - 1);
}

Register signExtendInteger(Builder *builder, Register lane, Element type) {
  if (type.bits == 8 * type.size)
    return lane;
  uint64_t sign = (uint64_t)1 << (type.bits - 1);
  return emitWithConstant(builder, OP_SUBTRACT, emitWithConstant(builder, OP_XOR, lane, sign),
                          sign);
}

Register wrapIndex(Builder *builder, Register lane, int indexBits) {
  if (indexBits >= HELD_INDEX_BITS)
    return lane;
  uint64_t spare = (uint64_t)(HELD_INDEX_BITS - indexBits);
  return emitWithConstant(builder, OP_SHIFT_RIGHT_SIGNED,
                          emitWithConstant(builder, OP_SHIFT_LEFT, lane, spare), spare);
}

Register emitAffineExpression(Builder *builder, MlirAffineExpr expression, int indexBits,
                              const Register *dimensions, const Register *symbols) {
  if (mlirAffineExprIsADim(expression))
    return dimensions[mlirAffineDimExprGetPosition(expression)];
  if (mlirAffineExprIsASymbol(expression))
    return symbols[mlirAffineSymbolExprGetPosition(expression)];
  if (mlirAffineExprIsAConstant(expression))
    return wrapIndex(builder,
                     emitConstant(builder, sizeof(int64_t),
                                  (uint64_t)mlirAffineConstantExprGetValue(expression)),
                     indexBits);
  Register left = emitAffineExpression(builder, mlirAffineBinaryOpExprGetLHS(expression), indexBits,
                                       dimensions, symbols);
  Register right = emitAffineExpression(builder, mlirAffineBinaryOpExprGetRHS(expression),
                                        indexBits, dimensions, symbols);
  if (mlirAffineExprIsAAdd(expression))
    return wrapIndex(builder, emitBinary(builder, OP_ADD, left, right), indexBits);
  if (mlirAffineExprIsAMul(expression))
    return wrapIndex(builder, emitBinary(builder, OP_MULTIPLY, left, right), indexBits);

  emitRequirement(builder, emitCompareWith(builder, OP_COMPARE_SIGNED, GREATER, right, 0),
                  REASON_DIVISION);
  if (mlirAffineExprIsACeilDiv(expression))
    return emitBinary(builder, OP_CEIL_DIVIDE_SIGNED, left, right);
  Register quotient = emitBinary(builder, OP_FLOOR_DIVIDE_SIGNED, left, right);
  if (mlirAffineExprIsAFloorDiv(expression))
    return quotient;
  return emitBinary(builder, OP_SUBTRACT, left, emitBinary(builder, OP_MULTIPLY, quotient, right));
}

Register emitSigned64(Builder *builder, Register lane, Element type) {
  return emitConversion(builder, OP_SIGN_EXTEND, sizeof(int64_t),
                        signExtendInteger(builder, lane, type));
}
