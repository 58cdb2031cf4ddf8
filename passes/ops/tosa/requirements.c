// TOSA's specification calls a result unpredictable unless the op's REQUIRE conditions hold.
// Upstream's lowering gives some value all the same, which another back end need not share.
//
// Some conditions need no check here, as the lowered op fails by itself: those on divisors, on
// shift amounts and on indices.

#include "passes/ops/interpreter/scan.h"
#include "passes/ops/tosa/evaluation.h"

#include <math.h>

static int64_t greatestSigned(int bits) { return (int64_t)(((uint64_t)1 << (bits - 1)) - 1); }

static Register emitIsBetween(Builder *builder, Register x, int64_t low, int64_t high) {
  return emitCompareWith(builder, OP_COMPARE_UNSIGNED, LESS | EQUAL,
                         emitWithConstant(builder, OP_SUBTRACT, x, (uint64_t)low),
                         (uint64_t)high - (uint64_t)low);
}

/// An integer at the top of its lane overflows the lane just when it overflows its type.
static Register emitAtTop(Builder *builder, Register lane, Element type) {
  return emitWithConstant(builder, OP_SHIFT_LEFT, lane, 8U * type.size - type.bits);
}

/// Whether the signed `a + b`, which wraps to `sum`, does not overflow.
static Register emitSumFits(Builder *builder, Register a, Register b, Register sum) {
  Register flips =
      emitBoth(builder, emitBinary(builder, OP_XOR, a, sum), emitBinary(builder, OP_XOR, b, sum));
  return emitCompareWith(builder, OP_COMPARE_SIGNED, GREATER | EQUAL, flips, 0);
}

/// Ends a scan of two integer tensors of the result's type. `opcode` is OP_ADD or OP_SUBTRACT.
static bool requireNoOverflow(Call *call, Scan *scan, Opcode opcode) {
  Builder *builder = &scan->nest.builder;
  Register a = emitAtTop(builder, scan->elements[0], resultElement(call));
  Register b = emitAtTop(builder, scan->elements[1], resultElement(call));
  Register wrapped = emitBinary(builder, opcode, a, b);
  // A difference fits just when adding `b` back to it does.
  Register addend = opcode == OP_ADD ? a : wrapped, sum = opcode == OP_ADD ? wrapped : a;
  return scanRequire(scan,
                     tosaIsUnsigned(resultType(call->op, 0))
                         ? emitCompare(builder, OP_COMPARE_UNSIGNED, GREATER | EQUAL, sum, b)
                         : emitSumFits(builder, addend, b, sum),
                     REASON_POISON);
}

static bool requireOperandsFit(Call *call, Opcode opcode) {
  Scan scan;
  scanBeginOnOperands(&scan, call, 2);
  return requireNoOverflow(call, &scan, opcode);
}

bool checkAdd(Call *call) { return requireOperandsFit(call, OP_ADD); }

bool checkSubtract(Call *call) { return requireOperandsFit(call, OP_SUBTRACT); }

bool checkAbs(Call *call) { return requireNoLeastInteger(call, REASON_POISON); }

/// A narrow integer is negated in 32 bits, and then saturates.
bool checkNegate(Call *call) { return operandElement(call, 0).bits < 32 || checkAbs(call); }

/// `(a * b + half) >> shift`, on 64-bit integers.
static Register emitScaled(Builder *builder, Register a, Register b, Register half,
                           Register shift) {
  Register rounded = emitBinary(builder, OP_ADD, emitBinary(builder, OP_MULTIPLY, a, b), half);
  return emitBinary(builder, OP_SHIFT_RIGHT_SIGNED, rounded, shift);
}

/// Without a shift, the result is the low bits of the product.
bool checkMultiply(Call *call) {
  Element type = operandElement(call, 0);
  int64_t shift = operandInteger(call, 2);
  if (!shift)
    return true;
  if (shift < 0 || shift > 63 || type.bits != 32)
    return engineFail(call->engine, REASON_POISON);
  Scan scan;
  Builder *builder = scanBeginOnOperands(&scan, call, 2);
  Register a = emitSigned64(builder, scan.elements[0], type);
  Register b = emitSigned64(builder, scan.elements[1], type);
  Register half = emitConstant(builder, sizeof(int64_t), (uint64_t)1 << (shift - 1));
  // Rounding the square of the least integer for a shift of 63 overflows even 64 bits.
  Register product = emitBinary(builder, OP_MULTIPLY, a, b);
  Register sumFits =
      emitSumFits(builder, product, half, emitBinary(builder, OP_ADD, product, half));
  Register scaled =
      emitScaled(builder, a, b, half, emitConstant(builder, sizeof(int64_t), (uint64_t)shift));
  Register fits = emitIsBetween(builder, scaled, INT32_MIN, INT32_MAX);
  return scanRequire(&scan, emitBoth(builder, sumFits, fits), REASON_POISON);
}

static bool hasFlag(const Call *call, const char *name) {
  return mlirBoolAttrGetValue(opAttribute(call->op, name));
}

static int64_t rescaleZeroPoint(const Call *call, int i, const char *unsignedFlag) {
  int64_t point = operandInteger(call, i);
  return point < 0 && hasFlag(call, unsignedFlag)
             ? point & (int64_t)(UINT64_MAX >> (64 - operandElement(call, i).bits))
             : point;
}

/// A 32-bit multiplier limits the value by the shift. A 16-bit one limits only the result.
static bool requireRescaledFits(Call *call) {
  Scan scan;
  Builder *builder = scanBegin(&scan, call->engine, call->operands, 3);
  Register value = hasFlag(call, "input_unsigned")
                       ? emitConversion(builder, OP_ZERO_EXTEND, sizeof(int64_t), scan.elements[0])
                       : emitSigned64(builder, scan.elements[0], operandElement(call, 0));
  value = emitWithConstant(builder, OP_SUBTRACT, value,
                           (uint64_t)rescaleZeroPoint(call, 3, "input_unsigned"));
  Register shift = emitSigned64(builder, scan.elements[2], operandElement(call, 2));
  Register whole =
      emitBinary(builder, OP_SHIFT_LEFT, emitConstant(builder, sizeof(int64_t), 1), shift);
  Register half = emitWithConstant(builder, OP_SHIFT_RIGHT_UNSIGNED, whole, 1);
  if (hasFlag(call, "scale32")) {
    Register fits = emitCompare(builder, OP_COMPARE_UNSIGNED, LESS,
                                emitBinary(builder, OP_ADD, value, half), whole);
    if (operandElement(call, 0).bits > 32)
      fits = emitBoth(builder, fits, emitIsBetween(builder, value, INT32_MIN, INT32_MAX));
    return nestRequire(&scan.nest, fits, REASON_POISON);
  }
  Register multiplier = emitSigned64(builder, scan.elements[1], operandElement(call, 1));
  int64_t point = rescaleZeroPoint(call, 4, "output_unsigned");
  Register fits = emitIsBetween(builder, emitScaled(builder, value, multiplier, half, shift),
                                INT32_MIN - minInt(point, 0), INT32_MAX - maxInt(point, 0));
  Register isNarrow = emitIsBetween(builder, value, -greatestSigned(48) - 1, greatestSigned(48));
  return nestRequire(&scan.nest, emitBoth(builder, isNarrow, fits), REASON_POISON);
}

/// One side may be unsigned, if both are narrower than 32 bits. Anything else is an error, which
/// MLIR's verifier does not look for.
static bool hasProperSigns(const Call *call) {
  int sides = hasFlag(call, "input_unsigned") + hasFlag(call, "output_unsigned");
  return !sides ||
         (sides == 1 && maxInt(operandElement(call, 0).bits, resultElement(call).bits) < 32);
}

bool checkRescale(Call *call) {
  enum { LEAST_SHIFT = 2, GREATEST_SHIFT = 62 };
  if (!hasProperSigns(call))
    return engineFail(call->engine, REASON_POISON);
  Scan scan;
  Builder *builder = scanBegin(&scan, call->engine, call->operands + 1, 2);
  Register multiplier = emitSigned64(builder, scan.elements[0], operandElement(call, 1));
  Register isProper =
      emitBoth(builder, emitIsBetween(builder, multiplier, 0, INT32_MAX),
               emitIsBetween(builder, scan.elements[1], LEAST_SHIFT, GREATEST_SHIFT));
  if (!nestRequire(&scan.nest, isProper, REASON_POISON))
    return false;
  scanBegin(&scan, call->engine, call->operands + 2, 1);
  // The usual shifts leave room for any input of up to 32 bits, less any zero point.
  int bits = operandElement(call, 0).bits;
  Register width = emitConstant(builder, 1, bits > 32 ? GREATEST_SHIFT : (uint64_t)bits);
  bool hasRoom;
  return scanTest(&scan, emitCompare(builder, OP_COMPARE_SIGNED, GREATER, scan.elements[0], width),
                  &hasRoom) &&
         (hasRoom || requireRescaledFits(call));
}

/// A 16-bit table interpolates between neighbours, whose difference must fit in 16 bits.
bool checkTable(Call *call) {
  enum { NARROW_ENTRIES = 256, WIDE_ENTRIES = 513, FRACTION_BITS = 7 };
  Element type = operandElement(call, 0);
  if (shapeElements(&call->operands[1]->shape) != (type.bits == 8 ? NARROW_ENTRIES : WIDE_ENTRIES))
    return engineFail(call->engine, REASON_POISON);
  if (type.bits == 8)
    return true;
  Scan scan;
  Builder *builder = scanBegin(&scan, call->engine, call->operands, 1);
  Register step = emitWithConstant(builder, OP_SHIFT_RIGHT_SIGNED,
                                   emitSigned64(builder, scan.elements[0], type), FRACTION_BITS);
  Register entries[2];
  for (int i = 0; i < 2; ++i) {
    Register index = emitWithConstant(builder, OP_ADD, step, WIDE_ENTRIES / 2 + (uint64_t)i);
    entries[i] = emitSigned64(builder, scanExtract(&scan, call->operands[1], index),
                              operandElement(call, 1));
  }
  Register slope = emitBinary(builder, OP_SUBTRACT, entries[1], entries[0]);
  return nestRequire(&scan.nest, emitIsBetween(builder, slope, INT16_MIN, INT16_MAX),
                     REASON_POISON);
}

/// Both are finite, and the base is positive, or else zero with a positive exponent.
bool checkPower(Call *call) {
  Element type = operandElement(call, 0);
  Scan scan;
  Builder *builder = scanBeginOnOperands(&scan, call, 2);
  Register base = scan.elements[0], exponent = scan.elements[1];
  Register isPowerOfZero = emitBoth(builder, emitFloatTest(builder, base, type, EQUAL, 0),
                                    emitFloatTest(builder, exponent, type, GREATER, 0));
  Register holds =
      emitBinary(builder, OP_OR, emitFloatTest(builder, base, type, GREATER, 0), isPowerOfZero);
  for (int i = 0; i < 2; ++i)
    holds = emitBoth(builder, holds,
                     emitMagnitudeTest(builder, scan.elements[i], type, LESS, INFINITY));
  return scanRequire(&scan, holds, REASON_POISON);
}

/// The result's type holds every index.
bool checkArgmax(Call *call) {
  int64_t extent =
      shapeElements(&call->operands[0]->shape) / shapeElements(&call->results[0]->shape);
  return extent - 1 <= greatestSigned(resultElement(call).bits) ||
         engineFail(call->engine, REASON_POISON);
}

/// A NaN has no integer.
bool checkCast(Call *call) {
  Element from = operandElement(call, 0), to = resultElement(call);
  if (to.kind != ELEMENT_INTEGER || to.bits == 1)
    return true;
  // Where the float holds the integer's limits, the lowering clamps, and a NaN reaches `fptosi`.
  const FloatFormat *format = dataTypeFloatFormat(from.storage);
  if (format->mantissaBits + 1 >= to.bits - 1 && format->bias >= to.bits - 1)
    return true;
  Scan scan;
  Builder *builder = scanBeginOnOperands(&scan, call, 1);
  return scanRequire(&scan,
                     emitFloatTest(builder, scan.elements[0], from, LESS | EQUAL | GREATER, 0),
                     REASON_POISON);
}

/// Sets `*bound` to a limit on the magnitude of a sum of `terms` products of the first `count`
/// operands, whose zero points start at operand `firstPoint`, or are 0 if that is. The data is
/// read only if the types do not keep the sum below `wanted`.
static bool boundSum(Call *call, int count, int firstPoint, int64_t terms, int64_t wanted,
                     int64_t *bound) {
  int64_t points[2], distances[2] = {1, 1};
  for (int i = 0; i < count; ++i) {
    points[i] = firstPoint ? operandInteger(call, firstPoint + i) : 0;
    distances[i] =
        saturatingAdd(greatestSigned(operandElement(call, i).bits), 1 + llabs(points[i]));
  }
  for (int i = 0;; ++i) {
    *bound = saturatingMultiply(terms, saturatingMultiply(distances[0], distances[1]));
    if (*bound < wanted || i == count)
      return true;
    if (!scanDistance(call->engine, call->operands[i], operandElement(call, i), points[i],
                      &distances[i]))
      return false;
  }
}

/// No partial sum may overflow. Where that cannot be shown, the op stays.
static bool requireSumBelow(Call *call, int count, int firstPoint, int64_t terms, int64_t limit,
                            int64_t *bound) {
  return boundSum(call, count, firstPoint, terms, limit, bound) &&
         (*bound < limit || engineFail(call->engine, REASON_POISON));
}

bool checkSum(Call *call) {
  Element type = operandElement(call, 0);
  int axis = (int)mlirIntegerAttrGetValueInt(opAttribute(call->op, "axis"));
  int64_t terms =
      shapeElements(&call->operands[0]->shape) / shapeElements(&call->results[0]->shape);
  int64_t limit = greatestSigned(type.bits), bound;
  if (terms == 1)
    return true;
  if (!boundSum(call, 1, 0, terms, limit, &bound))
    return false;
  if (bound < limit)
    return true;
  Scan scan;
  Builder *builder = scanBegin(&scan, call->engine, call->operands, 1);
  Register zero = emitConstant(builder, type.size, 0);
  Register term = emitAtTop(builder, scan.elements[0], type);
  Register carry = emitAccess(builder, OP_CARRY, type.size, 0, NO_REGISTER, NULL);
  NestResult sum = {.element = emitBinary(builder, OP_ADD, carry, term)};
  emitRequirement(builder, emitSumFits(builder, carry, term, sum.element), REASON_POISON);
  bool fits = nestReduce(&scan.nest, 1U << axis, &zero, &sum, 1);
  nestDestroy(&scan.nest);
  return fits;
}

static int accumulatorBits(const Call *call) {
  return elementOf(mlirTypeAttrGetValue(opAttribute(call->op, "acc_type"))).bits;
}

/// The division is a rescale, which leaves room for an average of 30 bits.
bool checkAverage(Call *call) {
  enum { AVERAGE_BITS = 30 };
  int64_t terms = saturatingMultiply(opArrayElement(call->op, "kernel", 0),
                                     opArrayElement(call->op, "kernel", 1));
  int64_t limit = minInt(INT32_MAX, saturatingMultiply(terms, greatestSigned(AVERAGE_BITS))), bound;
  return requireSumBelow(call, 1, 1, terms, limit, &bound);
}

bool checkMatmul(Call *call) {
  Element total = resultElement(call);
  int64_t bound;
  return total.kind != ELEMENT_INTEGER ||
         requireSumBelow(call, 2, 2, call->operands[0]->shape.extents[2],
                         greatestSigned(total.bits), &bound);
}

bool checkIntegerConvolution(Call *call) {
  const Shape *result = &call->results[0]->shape;
  int64_t terms = shapeElements(&call->operands[1]->shape) / result->extents[result->rank - 1];
  int64_t limit = greatestSigned((int)minInt(accumulatorBits(call), resultElement(call).bits));
  int64_t bound, bias;
  if (!requireSumBelow(call, 2, 3, terms, limit, &bound) ||
      !scanDistance(call->engine, call->operands[2], operandElement(call, 2), 0, &bias))
    return false;
  if (bias <= limit - bound)
    return true;
  // The lowering may add the bias in the accumulator's type.
  if (accumulatorBits(call) < resultElement(call).bits)
    return engineFail(call->engine, REASON_FAULTY_CONVERSION);
  // The sum fits, so adding the bias has wrapped just when taking it away again does.
  Scan scan;
  scanBegin(&scan, call->engine, (Value *const[]){call->results[0], call->operands[2]}, 2);
  return requireNoOverflow(call, &scan, OP_SUBTRACT);
}

/// A back end may multiply the weights by the padding or skip it, and a weight that is not finite
/// tells the two apart. A transposed convolution has padding between its inputs too.
bool checkFloatConvolution(Call *call) {
  MlirAttribute pad = opAttribute(call->op, "pad");
  bool isPadded = mlirAttributeIsNull(pad);
  for (intptr_t i = 0; !isPadded && i < mlirDenseArrayGetNumElements(pad); ++i)
    isPadded = mlirDenseI64ArrayGetElement(pad, i) != 0;
  return !isPadded || requireFiniteOperand(call, 1, REASON_UNSPECIFIED);
}

/// An infinity times the sine or cosine of a rounded angle may have either sign, or be NaN.
bool checkFourier(Call *call) {
  for (int i = 0; i < call->numOperands; ++i)
    if (!requireFiniteOperand(call, i, REASON_UNSPECIFIED))
      return false;
  return true;
}

/// The specification makes any other geometry an error, which MLIR's verifier does not look for.
static bool isProperAxis(ResizeAxis axis) {
  enum { MOST_PIXELS = 16383, GREATEST_NUMERATOR = 2048, GREATEST_REDUCTION = 16 };
  int64_t reach = GREATEST_REDUCTION * axis.numerator;
  return maxInt(axis.inputs, axis.outputs) <= MOST_PIXELS && axis.numerator <= GREATEST_NUMERATOR &&
         axis.denominator < reach && axis.offset >= -axis.numerator && axis.offset < reach &&
         axis.border >= -reach && axis.border < axis.numerator;
}

bool checkResize(Call *call) {
  ResizeAxis y = tosaResizeAxis(call, 0), x = tosaResizeAxis(call, 1);
  if (!isProperAxis(y) || !isProperAxis(x))
    return engineFail(call->engine, REASON_POISON);
  if (operandElement(call, 0).kind != ELEMENT_INTEGER || !tosaHasMode(call->op, "mode", "BILINEAR"))
    return true;
  int64_t bound;
  return requireSumBelow(call, 1, 0, y.numerator * x.numerator,
                         greatestSigned(resultElement(call).bits), &bound);
}
