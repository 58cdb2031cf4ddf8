#include "passes/eval/scalar/floats.h"

#include <math.h>

Register decodeFloat(Builder *builder, Register lane, Element type) {
  if (type.size >= F32_SIZE)
    return lane;
  return emitLanes(builder, OP_DECODE, F32_SIZE, (int)type.storage, lane, NO_REGISTER, NO_REGISTER);
}

/// Between two powers of two, APFloat takes the nearer and arith-expand the lower.
static void requirePowerOfTwo(ScalarOp *op, Register wide, Register encoded, Element type) {
  Builder *builder = op->builder;
  Register isExact = compareFloats(builder, EQUAL, wide, decodeFloat(builder, encoded, type));
  Register isPoisonOrNan = compareFloatWith(builder, LESS | EQUAL | UNORDERED, wide, 0);
  requireUnlessPoison(op, emitBinary(builder, OP_OR, isExact, isPoisonOrNan),
                      REASON_FAULTY_CONVERSION);
}

Register roundFloat(ScalarOp *op, Register wide, Element type) {
  Builder *builder = op->builder;
  if (type.size >= F32_SIZE)
    return emitConversion(builder, OP_FLOAT_TO_FLOAT, type.size, wide);
  if (sizeOf(builder, wide) == F64_SIZE)
    wide = emitConversion(builder, OP_FLOAT_TO_ODD, F32_SIZE, wide);
  Register encoded =
      emitLanes(builder, OP_ENCODE, type.size, (int)type.storage, wide, NO_REGISTER, NO_REGISTER);
  FloatSpecials specials = dataTypeFloatFormat(type.storage)->specials;
  if (specials == FLOAT_FINITE)
    addPoison(op, compareFloatWith(builder, EQUAL | UNORDERED,
                                   emitUnary(builder, OP_FLOAT_ABS, wide), INFINITY));
  if (specials == FLOAT_EXPONENT_ONLY) {
    requirePowerOfTwo(op, wide, encoded, type);
    addPoison(op, compareFloatWith(builder, LESS | EQUAL, wide, 0));
  }
  return encoded;
}

Register roundInteger(ScalarOp *op, Register lane, Element from, bool isSigned, Element type) {
  Register integer = isSigned ? signExtendInteger(op->builder, lane, from) : lane;
  Opcode opcode = isSigned ? OP_SIGNED_TO_FLOAT : OP_UNSIGNED_TO_FLOAT;
  if (type.size < F32_SIZE && from.size >= F32_SIZE)
    opcode = isSigned ? OP_SIGNED_TO_ODD : OP_UNSIGNED_TO_ODD;
  int size = (int)maxInt(type.size, F32_SIZE);
  return roundFloat(op, emitConversion(op->builder, opcode, size, integer), type);
}

double smallestNormal(Element type) {
  const FloatFormat *format = dataTypeFloatFormat(type.storage);
  return ldexp(1, (format->specials != FLOAT_EXPONENT_ONLY) - format->bias);
}
