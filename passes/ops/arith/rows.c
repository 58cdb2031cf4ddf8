#include "passes/ops/interpreter/conversion.h"

static Register compareIntegers(ScalarOp *op) {
  return emitIntegerComparison(
      op, (size_t)mlirIntegerAttrGetValueInt(opAttribute(op->op, "predicate")));
}

static Register compareFloatsByPredicate(ScalarOp *op) {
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

static Register convertFloat(ScalarOp *op) {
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

const OpRow arithRows[] = {
    {"arith.addf", .scalar = {emitFloatOp, OP_FLOAT_ADD, 0}, .arithmetic = ARITHMETIC_ADD},
    {"arith.addi", .scalar = {emitWrapping, OP_ADD, UNSIGNED}},
    {"arith.addui_extended", .scalar = {emitExtendedSum, OP_ADD, UNSIGNED}},
    {"arith.andi", .scalar = {emitBitwise, OP_AND, UNSIGNED}},
    {"arith.bitcast", .scalar = {emitBitcast, OP_COPY, 0}},
    {"arith.ceildivsi", .scalar = {emitDivision, OP_CEIL_DIVIDE_SIGNED, SIGNED}},
    {"arith.ceildivui", .scalar = {emitDivision, OP_CEIL_DIVIDE_UNSIGNED, UNSIGNED}},
    {"arith.cmpf", .scalar = {compareFloatsByPredicate, OP_COMPARE_FLOAT, 0},
     .arithmetic = ARITHMETIC_COMPARE},
    {"arith.cmpi", .scalar = {compareIntegers, OP_COMPARE_SIGNED, 0}},
    {"arith.divf", .scalar = {emitFloatOp, OP_FLOAT_DIVIDE, 0}, .arithmetic = ARITHMETIC_DIVIDE,
     .sensitiveOperands = 2},
    {"arith.divsi", .scalar = {emitDivision, OP_DIVIDE_SIGNED, SIGNED}},
    {"arith.divui", .scalar = {emitDivision, OP_DIVIDE_UNSIGNED, UNSIGNED}},
    {"arith.extf", .scalar = {convertFloat, OP_FLOAT_TO_FLOAT, 0},
     .arithmetic = ARITHMETIC_CONVERT},
    {"arith.extsi", .scalar = {emitIntegerCast, OP_ZERO_EXTEND, SIGNED}},
    {"arith.extui", .scalar = {emitIntegerCast, OP_ZERO_EXTEND, UNSIGNED}},
    {"arith.floordivsi", .scalar = {emitDivision, OP_FLOOR_DIVIDE_SIGNED, SIGNED},
     .mayTrap = mayDivideByZero},
    {"arith.fptosi", .scalar = {emitToInteger, OP_FLOAT_TO_SIGNED, 0}},
    {"arith.fptoui", .scalar = {emitToInteger, OP_FLOAT_TO_UNSIGNED, 0}},
    {"arith.index_cast", .scalar = {emitIntegerCast, OP_ZERO_EXTEND, SIGNED}},
    {"arith.index_castui", .scalar = {emitIntegerCast, OP_ZERO_EXTEND, UNSIGNED}},
    {"arith.maximumf", .scalar = {emitFloatOp, OP_FLOAT_MAXIMUM, 0}},
    {"arith.maxnumf", .scalar = {emitFloatOp, OP_FLOAT_MAX_NUMBER, 0}},
    {"arith.maxsi", .scalar = {emitIntegerOp, OP_MAX_SIGNED, SIGNED}},
    {"arith.maxui", .scalar = {emitBitwise, OP_MAX_UNSIGNED, UNSIGNED}},
    {"arith.minimumf", .scalar = {emitFloatOp, OP_FLOAT_MINIMUM, 0}},
    {"arith.minnumf", .scalar = {emitFloatOp, OP_FLOAT_MIN_NUMBER, 0}},
    {"arith.minsi", .scalar = {emitIntegerOp, OP_MIN_SIGNED, SIGNED}},
    {"arith.minui", .scalar = {emitBitwise, OP_MIN_UNSIGNED, UNSIGNED}},
    {"arith.mulf", .scalar = {emitFloatOp, OP_FLOAT_MULTIPLY, 0},
     .arithmetic = ARITHMETIC_MULTIPLY},
    {"arith.muli", .scalar = {emitWrapping, OP_MULTIPLY, UNSIGNED}},
    {"arith.mulsi_extended", .scalar = {emitExtendedProduct, OP_MULTIPLY, SIGNED}},
    {"arith.mului_extended", .scalar = {emitExtendedProduct, OP_MULTIPLY, UNSIGNED}},
    {"arith.negf", .scalar = {emitFloatOp, OP_FLOAT_NEGATE, 0}, .arithmetic = ARITHMETIC_NEGATE},
    {"arith.ori", .scalar = {emitBitwise, OP_OR, UNSIGNED}},
    {"arith.remf", .scalar = LIBM_RULE(fmod), .sensitiveOperands = 3},
    {"arith.remsi", .scalar = {emitDivision, OP_REMAINDER_SIGNED, SIGNED},
     .mayTrap = mayDivideByZero},
    {"arith.remui", .scalar = {emitDivision, OP_REMAINDER_UNSIGNED, UNSIGNED},
     .mayTrap = mayDivideByZero},
    {"arith.scaling_extf", .lowering = &loweringOnElements, .pipeline = "arith-expand"},
    {"arith.scaling_truncf", .lowering = &loweringOnElements, .pipeline = "arith-expand"},
    {"arith.select", .scalar = {emitChoice, OP_SELECT, 0}, .arithmetic = ARITHMETIC_SELECT},
    {"arith.shli", .scalar = {emitShift, OP_SHIFT_LEFT, UNSIGNED}},
    {"arith.shrsi", .scalar = {emitShift, OP_SHIFT_RIGHT_SIGNED, SIGNED}},
    {"arith.shrui", .scalar = {emitShift, OP_SHIFT_RIGHT_UNSIGNED, UNSIGNED}},
    {"arith.sitofp", .scalar = {emitFromInteger, OP_SIGNED_TO_FLOAT, 0},
     .arithmetic = ARITHMETIC_CONVERT},
    {"arith.subf", .scalar = {emitFloatOp, OP_FLOAT_SUBTRACT, 0},
     .arithmetic = ARITHMETIC_SUBTRACT},
    {"arith.subi", .scalar = {emitWrapping, OP_SUBTRACT, UNSIGNED}},
    {"arith.truncf", .scalar = {convertFloat, OP_FLOAT_TO_FLOAT, 0},
     .arithmetic = ARITHMETIC_CONVERT},
    {"arith.trunci", .scalar = {emitIntegerCast, OP_ZERO_EXTEND, UNSIGNED}},
    {"arith.uitofp", .scalar = {emitFromInteger, OP_UNSIGNED_TO_FLOAT, 0}},
    {"arith.xori", .scalar = {emitBitwise, OP_XOR, UNSIGNED}},
    {"arith.", .traits = TRAIT_ELEMENTWISE},
};
