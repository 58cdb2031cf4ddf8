// Operations on floats, and conversions to and from floats.

#include "passes/eval/scalar/emitters.h"

#include <float.h>
#include <math.h>

Register decodedOperand(ScalarOp *op, int i) {
  return op->in[i] == NO_REGISTER ? NO_REGISTER
                                  : decodeFloat(op->builder, op->in[i], op->inType[i]);
}

static Register rounded(ScalarOp *op, Register wide) { return roundFloat(op, wide, op->outType); }

static Register applied(ScalarOp *op, int parameter) {
  Register a = decodedOperand(op, 0);
  return rounded(op, emitLanes(op->builder, op->opcode, sizeOf(op->builder, a), parameter, a,
                               decodedOperand(op, 1), NO_REGISTER));
}

/// An op that changes only the sign of a narrow float need not decode it. NO_REGISTER for any
/// other, and for a format in which that bit is not just a sign.
static Register withSignChanged(ScalarOp *op) {
  Builder *builder = op->builder;
  FloatSpecials specials = dataTypeFloatFormat(op->outType.storage)->specials;
  if (op->outType.size >= F32_SIZE || specials == FLOAT_NAN_NEGATIVE_ZERO ||
      specials == FLOAT_EXPONENT_ONLY)
    return NO_REGISTER;
  uint64_t sign = (uint64_t)1 << (op->outType.bits - 1);
  if (op->opcode == OP_FLOAT_NEGATE)
    return emitWithConstant(builder, OP_XOR, op->in[0], sign);
  if (op->opcode != OP_FLOAT_ABS && op->opcode != OP_FLOAT_COPY_SIGN)
    return NO_REGISTER;
  Register magnitude = emitWithConstant(builder, OP_AND, op->in[0], sign - 1);
  return op->opcode == OP_FLOAT_ABS
             ? magnitude
             : emitBinary(builder, OP_OR, magnitude,
                          emitWithConstant(builder, OP_AND, op->in[1], sign));
}

Register emitFloatOp(ScalarOp *op) {
  Register result = withSignChanged(op);
  return result != NO_REGISTER ? result : applied(op, op->parameter);
}

Register emitSineAndCosine(ScalarOp *op) {
  op->out[1] = applied(op, LIBM_cos);
  return applied(op, LIBM_sin);
}

/// It is defined as 1 / sqrt, so the root is rounded, and then the quotient.
Register emitReciprocalRoot(ScalarOp *op) {
  op->in[0] = applied(op, 0);
  Register root = decodedOperand(op, 0);
  Register one = emitFloat(op->builder, sizeOf(op->builder, root), 1);
  return rounded(op, emitBinary(op->builder, OP_FLOAT_DIVIDE, one, root));
}

Register emitFma(ScalarOp *op) {
  Register wide[3];
  for (int i = 0; i < 3; ++i)
    wide[i] = decodedOperand(op, i);
  // Plain f32 would round a narrow sum twice.
  Opcode opcode = op->outType.size < F32_SIZE ? OP_FLOAT_FMA_TO_ODD : OP_FLOAT_FMA;
  return rounded(op, emitLanes(op->builder, opcode, sizeOf(op->builder, wide[0]), 0, wide[0],
                               wide[1], wide[2]));
}

/// MLIR 22's description and expansion swap the bounds. Upstream has since corrected both to this.
Register emitClamp(ScalarOp *op) {
  Builder *builder = op->builder;
  Register low = decodedOperand(op, 1), high = decodedOperand(op, 2);
  addPoison(op, compareFloats(builder, GREATER, low, high));
  Register capped = emitBinary(builder, OP_FLOAT_MINIMUM, decodedOperand(op, 0), high);
  return rounded(op, emitBinary(builder, OP_FLOAT_MAXIMUM, capped, low));
}

Register emitFloatToPower(ScalarOp *op) {
  Builder *builder = op->builder;
  Register exponent = emitSigned64(builder, op->in[1], op->inType[1]);
  return rounded(op, emitBinary(builder, op->opcode, decodedOperand(op, 0), exponent));
}

Register emitClassTest(ScalarOp *op) {
  if (op->parameter == UNORDERED)
    return emitIsNan(op->builder, decodedOperand(op, 0));
  Register magnitude = emitUnary(op->builder, OP_FLOAT_ABS, decodedOperand(op, 0));
  return compareFloatWith(op->builder, op->parameter, magnitude, INFINITY);
}

Register emitIsNormal(ScalarOp *op) {
  double smallest = smallestNormal(op->inType[0]);
  Register magnitude = emitUnary(op->builder, OP_FLOAT_ABS, decodedOperand(op, 0));
  return emitBoth(op->builder, emitClassTest(op),
                  compareFloatWith(op->builder, GREATER | EQUAL, magnitude, smallest));
}

Register emitFromInteger(ScalarOp *op) {
  return roundInteger(op, op->in[0], op->inType[0], op->opcode == OP_SIGNED_TO_FLOAT, op->outType);
}

Register emitToInteger(ScalarOp *op) {
  Builder *builder = op->builder;
  bool isSigned = op->opcode == OP_FLOAT_TO_SIGNED;
  int magnitudeBits = op->outType.bits - isSigned;
  Register wide = decodedOperand(op, 0);
  int size = op->outType.size == 1 ? 2 : op->outType.bits <= 32 ? 4 : 8;
  Register integer = emitConversion(
      builder, magnitudeBits < 8 * size ? OP_FLOAT_TO_SIGNED : OP_FLOAT_TO_UNSIGNED, size, wide);
  if (op->outType.bits < 32) {
    // One comparison does, as the kernel's answer for what its lane cannot hold is out of range
    // too.
    Register raised =
        emitWithConstant(builder, OP_ADD, integer, (uint64_t)isSigned << magnitudeBits);
    addPoison(op, emitCompareWith(builder, OP_COMPARE_UNSIGNED, GREATER, raised,
                                  (1U << op->outType.bits) - 1));
  } else {
    double limit = ldexp(1, magnitudeBits);
    // The float at or next below the lowest integer less one, which is the first that is too low.
    int digits = sizeOf(builder, wide) == F32_SIZE ? FLT_MANT_DIG : DBL_MANT_DIG;
    double below = isSigned ? -limit - fmax(1, ldexp(limit, 1 - digits)) : -1;
    addPoison(op, compareFloatWith(builder, LESS | EQUAL | UNORDERED, wide, below));
    addPoison(op, compareFloatWith(builder, GREATER | EQUAL, wide, limit));
  }
  return maskInteger(builder, emitConversion(builder, OP_ZERO_EXTEND, op->outType.size, integer),
                     op->outType);
}
