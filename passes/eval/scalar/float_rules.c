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

Register emitFloatOp(ScalarOp *op) { return applied(op, op->parameter); }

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

/// An addend too small to survive in the f64 sum of narrow floats may still break a tie. This
/// raises it to a size that survives, and is still far below the product's last bit.
static Register keptVisible(Builder *builder, Register addend, Register product) {
  Register least = emitBinary(builder, OP_FLOAT_MULTIPLY, emitUnary(builder, OP_FLOAT_ABS, product),
                              emitFloat(builder, F64_SIZE, 0x1p-30));
  least = emitBinary(builder, OP_FLOAT_MIN_NUMBER, least, emitFloat(builder, F64_SIZE, DBL_MAX));
  Register magnitude =
      emitBinary(builder, OP_FLOAT_MAXIMUM, emitUnary(builder, OP_FLOAT_ABS, addend), least);
  return emitSelect(builder, compareFloatWith(builder, EQUAL, addend, 0), addend,
                    emitBinary(builder, OP_FLOAT_COPY_SIGN, magnitude, addend));
}

Register emitFma(ScalarOp *op) {
  // f32 would round a narrow sum twice.
  int size = op->outType.size == F32_SIZE ? F32_SIZE : F64_SIZE;
  Register wide[3];
  for (int i = 0; i < 3; ++i)
    wide[i] = emitConversion(op->builder, OP_FLOAT_TO_FLOAT, size, decodedOperand(op, i));
  if (op->outType.size < F32_SIZE)
    wide[2] = keptVisible(op->builder, wide[2],
                          emitBinary(op->builder, OP_FLOAT_MULTIPLY, wide[0], wide[1]));
  return rounded(op, emitLanes(op->builder, OP_FLOAT_FMA, size, 0, wide[0], wide[1], wide[2]));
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
  int size = op->outType.size == 1 ? 2 : magnitudeBits < 32 ? 4 : 8;
  Register integer = emitConversion(
      builder, magnitudeBits < 64 ? OP_FLOAT_TO_SIGNED : OP_FLOAT_TO_UNSIGNED, size, wide);
  if (op->outType.bits < 32) {
    // One comparison does, as the kernel's answer for what its lane cannot hold is out of range
    // too.
    Register raised =
        emitWithConstant(builder, OP_ADD, integer, (uint64_t)isSigned << magnitudeBits);
    addPoison(op, emitCompareWith(builder, OP_COMPARE_UNSIGNED, GREATER, raised,
                                  (1U << op->outType.bits) - 1));
  } else {
    double limit = ldexp(1, magnitudeBits);
    Register whole = emitUnary(builder, OP_FLOAT_TRUNCATE, wide);
    addPoison(op, compareFloatWith(builder, LESS | UNORDERED, whole, isSigned ? -limit : 0));
    addPoison(op, compareFloatWith(builder, GREATER | EQUAL, whole, limit));
  }
  return maskInteger(builder, emitConversion(builder, OP_ZERO_EXTEND, op->outType.size, integer),
                     op->outType);
}
