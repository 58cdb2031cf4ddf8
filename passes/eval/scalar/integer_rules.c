// Operations on integers and indices.

#include "passes/eval/scalar/emitters.h"

static Register widen(ScalarOp *op, Register lane, Element type, int signedness) {
  return signedness == SIGNED ? signExtendInteger(op->builder, lane, type) : lane;
}

static Register operand(ScalarOp *op, int i, int signedness) {
  return widen(op, op->in[i], op->inType[i], signedness);
}

static Register differs(ScalarOp *op, Register a, Register b) {
  return emitCompare(op->builder, OP_COMPARE_UNSIGNED, LESS | GREATER, a, b);
}

Register emitIntegerOp(ScalarOp *op) {
  Register a = operand(op, 0, op->parameter);
  Register result = op->in[1] == NO_REGISTER
                        ? emitUnary(op->builder, op->opcode, a)
                        : emitBinary(op->builder, op->opcode, a, operand(op, 1, op->parameter));
  return maskInteger(op->builder, result, op->outType);
}

Register emitBitwise(ScalarOp *op) {
  return emitBinary(op->builder, op->opcode, op->in[0], op->in[1]);
}

/// The upper half of the product, at the type's own width.
static Register highProduct(ScalarOp *op, int signedness) {
  Builder *builder = op->builder;
  Element type = op->inType[0];
  Register a = operand(op, 0, signedness), b = operand(op, 1, signedness);
  Register high = emitBinary(
      builder, signedness == SIGNED ? OP_MULTIPLY_HIGH_SIGNED : OP_MULTIPLY_HIGH_UNSIGNED, a, b);
  if (type.bits == 8 * type.size)
    return high;
  Register low = emitBinary(builder, OP_MULTIPLY, a, b);
  high = emitWithConstant(builder, OP_SHIFT_LEFT, high, 8U * type.size - type.bits);
  low = emitWithConstant(builder, OP_SHIFT_RIGHT_UNSIGNED, low, type.bits);
  return maskInteger(builder, emitBinary(builder, OP_OR, high, low), type);
}

static Register resize(ScalarOp *op, Register lane, Element from, Element to, int signedness) {
  Register resized =
      emitConversion(op->builder, signedness == SIGNED ? OP_SIGN_EXTEND : OP_ZERO_EXTEND, to.size,
                     widen(op, lane, from, to.bits > from.bits ? signedness : UNSIGNED));
  return signedness == UNSIGNED && to.bits >= from.bits ? resized
                                                        : maskInteger(op->builder, resized, to);
}

/// Where the result, read with `signedness`, is not the true one.
static Register overflowed(ScalarOp *op, int signedness) {
  Builder *builder = op->builder;
  Element type = op->outType;
  Opcode compare = signedness == SIGNED ? OP_COMPARE_SIGNED : OP_COMPARE_UNSIGNED;
  if (op->opcode == OP_ZERO_EXTEND)
    return differs(op, resize(op, op->out[0], type, op->inType[0], signedness), op->in[0]);
  Register a = operand(op, 0, signedness), result = widen(op, op->out[0], type, signedness);
  if (op->opcode == OP_SHIFT_LEFT) {
    Opcode back = signedness == SIGNED ? OP_SHIFT_RIGHT_SIGNED : OP_SHIFT_RIGHT_UNSIGNED;
    return differs(op, emitBinary(builder, back, result, op->in[1]), a);
  }
  if (op->opcode == OP_MULTIPLY) {
    Register sign = signedness == SIGNED
                        ? emitWithConstant(builder, OP_SHIFT_RIGHT_SIGNED, result, type.bits - 1U)
                        : emitConstant(builder, type.size, 0);
    return differs(op, highProduct(op, signedness), maskInteger(builder, sign, type));
  }
  Register movedBack =
      emitCompare(builder, compare, op->opcode == OP_ADD ? LESS : GREATER, result, a);
  return differs(op, movedBack,
                 emitCompareWith(builder, compare, LESS, operand(op, 1, signedness), 0));
}

/// Makes `result` the op's, and poison where it has wrapped against the op's overflow flags.
static Register poisonOnOverflow(ScalarOp *op, Register result) {
  bool noSignedWrap, noUnsignedWrap;
  bridgeOpGetOverflowFlags(op->op, &noSignedWrap, &noUnsignedWrap);
  op->out[0] = result;
  if (noSignedWrap)
    addPoison(op, overflowed(op, SIGNED));
  if (noUnsignedWrap)
    addPoison(op, overflowed(op, UNSIGNED));
  return result;
}

Register emitWrapping(ScalarOp *op) { return poisonOnOverflow(op, emitIntegerOp(op)); }

static bool isExact(const ScalarOp *op) {
  return !mlirAttributeIsNull(mlirOperationGetInherentAttributeByName(op->op, ref("isExact")));
}

Register emitShift(ScalarOp *op) {
  Builder *builder = op->builder;
  Register shifted = emitBinary(builder, op->opcode, operand(op, 0, op->parameter), op->in[1]);
  op->out[0] =
      op->opcode == OP_SHIFT_RIGHT_UNSIGNED ? shifted : maskInteger(builder, shifted, op->outType);
  addPoison(op, emitCompareWith(builder, OP_COMPARE_UNSIGNED, GREATER | EQUAL, op->in[1],
                                op->outType.bits));
  if (op->opcode == OP_SHIFT_LEFT)
    poisonOnOverflow(op, op->out[0]);
  else if (isExact(op))
    addPoison(op, differs(op, emitBinary(builder, OP_SHIFT_LEFT, shifted, op->in[1]),
                          operand(op, 0, op->parameter)));
  return op->out[0];
}

Register emitDivision(ScalarOp *op) {
  Builder *builder = op->builder;
  useScalar(builder, op->operands[1]);
  emitRequirement(builder, emitCompareWith(builder, OP_COMPARE_UNSIGNED, GREATER, op->in[1], 0),
                  REASON_DIVISION);
  if (op->parameter == SIGNED) {
    uint64_t lowest = (uint64_t)1 << (op->outType.bits - 1);
    Register isSafe =
        emitCompareWith(builder, OP_COMPARE_UNSIGNED, LESS, op->in[1], 2 * lowest - 1);
    if (!isConstant(builder, isSafe) || !constantBits(builder, isSafe))
      isSafe = emitBinary(
          builder, OP_OR, isSafe,
          emitCompareWith(builder, OP_COMPARE_UNSIGNED, LESS | GREATER, op->in[0], lowest));
    emitRequirement(builder, isSafe, REASON_DIVISION);
  }
  op->out[0] = emitIntegerOp(op);
  if (isExact(op)) {
    Register product = emitBinary(builder, OP_MULTIPLY, op->out[0], op->in[1]);
    addPoison(op, differs(op, maskInteger(builder, product, op->outType), op->in[0]));
  }
  return op->out[0];
}

Register emitIntegerPower(ScalarOp *op) {
  Register hasInverse = emitBinary(
      op->builder, OP_OR, emitCompareWith(op->builder, OP_COMPARE_UNSIGNED, GREATER, op->in[0], 0),
      emitCompareWith(op->builder, OP_COMPARE_SIGNED, GREATER | EQUAL, operand(op, 1, SIGNED), 0));
  emitRequirement(op->builder, hasInverse, REASON_DIVISION);
  return emitIntegerOp(op);
}

Register emitZeroCount(ScalarOp *op) {
  Element type = op->outType;
  Register count = emitUnary(op->builder, op->opcode, op->in[0]);
  return op->opcode == OP_LEADING_ZEROS
             ? emitWithConstant(op->builder, OP_SUBTRACT, count, 8U * type.size - type.bits)
             : emitWithConstant(op->builder, OP_MIN_UNSIGNED, count, type.bits);
}

Register emitExtendedSum(ScalarOp *op) {
  op->out[0] = emitIntegerOp(op);
  op->out[1] = overflowed(op, UNSIGNED);
  return op->out[0];
}

Register emitExtendedProduct(ScalarOp *op) {
  op->out[1] = highProduct(op, op->parameter);
  return emitIntegerOp(op);
}

Register emitIntegerCast(ScalarOp *op) {
  return poisonOnOverflow(op, resize(op, op->in[0], op->inType[0], op->outType, op->parameter));
}

Register emitIntegerComparison(ScalarOp *op, size_t predicate) {
  enum { FIRST_SIGNED = 2, FIRST_UNSIGNED = 6 };
  static const int outcomes[] = {EQUAL,   LESS | GREATER,  LESS, LESS | EQUAL,
                                 GREATER, GREATER | EQUAL, LESS, LESS | EQUAL,
                                 GREATER, GREATER | EQUAL};
  if (predicate >= COUNT_OF(outcomes))
    return NO_REGISTER;
  int signedness = predicate >= FIRST_SIGNED && predicate < FIRST_UNSIGNED ? SIGNED : UNSIGNED;
  return emitCompare(op->builder, signedness == SIGNED ? OP_COMPARE_SIGNED : OP_COMPARE_UNSIGNED,
                     outcomes[predicate], operand(op, 0, signedness), operand(op, 1, signedness));
}
