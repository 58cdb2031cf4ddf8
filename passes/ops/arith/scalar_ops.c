#include "passes/ops/arith/scalar_ops.h"

Register compareIntegers(ScalarOp *op) {
  return emitIntegerComparison(
      op, (size_t)mlirIntegerAttrGetValueInt(opAttribute(op->op, "predicate")));
}

Register compareFloatsByPredicate(ScalarOp *op) {
  // arith's predicates: false, seven ordered ones, their unordered twins, true.
  static const int ordered[] = {EQUAL,        GREATER,        GREATER | EQUAL,       LESS,
                                LESS | EQUAL, LESS | GREATER, LESS | EQUAL | GREATER};
  enum { FIRST_UNORDERED = 8, ONLY_UNORDERED = 14, ALWAYS = 15 };
  int64_t predicate = mlirIntegerAttrGetValueInt(opAttribute(op->op, "predicate"));
  int outcomes = predicate == 0                ? 0
                 : predicate < FIRST_UNORDERED ? ordered[predicate - 1]
                 : predicate < ONLY_UNORDERED  ? ordered[predicate - FIRST_UNORDERED] | UNORDERED
                 : predicate < ALWAYS          ? UNORDERED
                                               : LESS | EQUAL | GREATER | UNORDERED;
  return emitCompare(op->builder, op->opcode, outcomes, decodedOperand(op, 0),
                     decodedOperand(op, 1));
}

/// In the order of arith's enum.
typedef enum { TO_NEAREST_EVEN, DOWNWARD, UPWARD, TOWARD_ZERO, TO_NEAREST_AWAY } RoundingMode;

/// Where `mode` rounds `exact` to `nearest`, its nearest even value in the result's type.
static Register roundsToNearest(ScalarOp *op, RoundingMode mode, Register exact, Register nearest) {
  Builder *builder = op->builder;
  if (mode == DOWNWARD || mode == UPWARD)
    return compareFloats(builder, (mode == DOWNWARD ? LESS : GREATER) | EQUAL, nearest, exact);
  Register magnitude = emitUnary(builder, OP_FLOAT_ABS, exact);
  nearest = emitUnary(builder, OP_FLOAT_ABS, nearest);
  if (mode == TOWARD_ZERO)
    return compareFloats(builder, LESS | EQUAL, nearest, magnitude);
  // A tie that went toward zero rounds the other way once it is the least bit larger.
  Register raised = emitWithConstant(builder, OP_ADD, magnitude, 1);
  ScalarOp trial = {.builder = builder, .poison = NO_REGISTER};
  Register other = nearestIn(&trial, raised, op->outType);
  other = emitConversion(builder, OP_FLOAT_TO_FLOAT, sizeOf(builder, exact), other);
  return emitBinary(builder, OP_OR, compareFloats(builder, GREATER | EQUAL, nearest, magnitude),
                    compareFloats(builder, EQUAL, nearest, other));
}

Register convertFloat(ScalarOp *op) {
  Builder *builder = op->builder;
  Register exact = decodedOperand(op, 0);
  op->out[0] = roundFloat(op, exact, op->outType);
  MlirAttribute attribute = mlirOperationGetInherentAttributeByName(op->op, ref("roundingmode"));
  RoundingMode mode = mlirAttributeIsNull(attribute)
                          ? TO_NEAREST_EVEN
                          : (RoundingMode)mlirIntegerAttrGetValueInt(attribute);
  // f8E8M0FNU takes only exact numbers, on which all modes agree.
  if (mode == TO_NEAREST_EVEN || op->outType.storage == PRERUN_FLOAT8_E8M0FNU)
    return op->out[0];
  // The lowering to LLVM only assumes that the mode is in force, and so rounds to nearest.
  Register nearest = emitConversion(builder, OP_FLOAT_TO_FLOAT, sizeOf(builder, exact),
                                    decodeFloat(builder, op->out[0], op->outType));
  Register agrees = roundsToNearest(op, mode, exact, nearest);
  requireUnlessPoison(op, emitBinary(builder, OP_OR, agrees, emitIsNan(builder, exact)),
                      REASON_FAULTY_CONVERSION);
  return op->out[0];
}
