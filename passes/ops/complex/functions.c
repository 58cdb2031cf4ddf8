#include "passes/ops/complex/functions.h"

#include <math.h>

/// The real and imaginary parts, as f32 or f64. A real number has only the first.
typedef struct {
  int count;
  Register parts[2];
} Number;

static Number split(Builder *builder, Register lane, Element part) {
  if (sizeOf(builder, lane) == part.size)
    return (Number){1, {decodeFloat(builder, lane, part), NO_REGISTER}};
  return (Number){
      2,
      {decodeFloat(builder, emitConversion(builder, OP_FIRST, part.size, lane), part),
       decodeFloat(builder, emitConversion(builder, OP_SECOND, part.size, lane), part)}};
}

static Register join(Builder *builder, Number number) {
  if (number.count == 1)
    return number.parts[0];
  return emitLanes(builder, OP_PAIR, 2 * sizeOf(builder, number.parts[0]), 0, number.parts[0],
                   number.parts[1], NO_REGISTER);
}

/// An operand as the kernel takes it.
static Register widen(Builder *builder, Register lane, Element type, Element part) {
  if (type.kind == ELEMENT_INTEGER)
    return emitSigned64(builder, lane, type);
  return part.size >= F32_SIZE ? lane : join(builder, split(builder, lane, part));
}

/// How far a part may be from `exact` by rounding alone: 2^10 ULPs of the larger part, or half the
/// bits of a narrow type. Beside an infinity or a NaN, that is 0.
static Register toleranceFor(Builder *builder, Number exact, Element part) {
  int size = sizeOf(builder, exact.parts[0]),
      bits = dataTypeFloatFormat(part.storage)->mantissaBits;
  Register norm = emitFloat(builder, size, smallestNormal(part));
  for (int i = 0; i < exact.count; ++i)
    norm = emitBinary(builder, OP_FLOAT_MAXIMUM, emitUnary(builder, OP_FLOAT_ABS, exact.parts[i]),
                      norm);
  double fraction = ldexp(1, (int)minInt(10, bits / 2) - bits);
  return emitSelect(
      builder, compareFloatWith(builder, LESS, norm, INFINITY),
      emitBinary(builder, OP_FLOAT_MULTIPLY, norm, emitFloat(builder, size, fraction)),
      emitFloat(builder, size, 0));
}

static Register partsAgree(Builder *builder, Register a, Register b, Register tolerance) {
  Register distance =
      emitUnary(builder, OP_FLOAT_ABS, emitBinary(builder, OP_FLOAT_SUBTRACT, a, b));
  Register bothNan = emitBoth(builder, emitIsNan(builder, a), emitIsNan(builder, b));
  Register same = emitBinary(builder, OP_OR, compareFloats(builder, EQUAL, a, b), bothNan);
  return emitBinary(builder, OP_OR, same,
                    compareFloats(builder, LESS | EQUAL, distance, tolerance));
}

void checkComplexFunction(Builder *builder, MlirOperation op, const Scalar *operands,
                          Scalar *lowered) {
  ComplexFunction function = (ComplexFunction)opRowOf(op)->parameter;
  if (function == COMPLEX_NONE)
    return;
  Element part = elementOf(mlirComplexTypeGetElementType(elementTypeOf(operandType(op, 0))));
  Register in[2] = {NO_REGISTER, NO_REGISTER};
  for (int i = 0; i < 2 && i < mlirOperationGetNumOperands(op); ++i)
    in[i] = widen(builder, operands[i].value, elementOf(operandType(op, i)), part);
  int size = sizeOf(builder, in[0]);
  Register wide =
      emitLanes(builder, OP_COMPLEX_LIBM, size, (int)function, in[0], in[1], NO_REGISTER);

  ScalarOp scalar = {.builder = builder, .poison = lowered->poison};
  Number theirs = split(builder, lowered->value, part), exact = theirs, result = theirs;
  for (int i = 0; i < exact.count; ++i) {
    Register own = emitConversion(builder, i ? OP_SECOND : OP_FIRST, size / 2, wide);
    exact.parts[i] = nearestIn(&scalar, own, part);
  }
  Register tolerance = toleranceFor(builder, exact, part);
  for (int i = 0; i < exact.count; ++i)
    requireUnlessPoison(&scalar, partsAgree(builder, theirs.parts[i], exact.parts[i], tolerance),
                        REASON_FAULTY_CONVERSION);
  if (function == COMPLEX_MUL || function == COMPLEX_DIV)
    return;
  // The definitions leave the sign of a zero open, so it stays as the lowering has it.
  for (int i = 0; i < exact.count; ++i) {
    Register isEqual = compareFloats(builder, EQUAL, theirs.parts[i], exact.parts[i]);
    result.parts[i] =
        roundFloat(&scalar, emitSelect(builder, isEqual, theirs.parts[i], exact.parts[i]), part);
  }
  *lowered = (Scalar){join(builder, result), scalar.poison};
}
