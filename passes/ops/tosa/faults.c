// The inputs on which upstream's lowering of a TOSA op contradicts the specification.

#include "capi/bridge/newer_api.h"
#include "passes/ops/interpreter/scan.h"
#include "passes/ops/tosa/evaluation.h"

#include <math.h>

static bool failAsFaulty(Call *call) { return engineFail(call->engine, REASON_FAULTY_CONVERSION); }

// Unsigned integers

static bool widens(const Call *call) {
  return resultElement(call).kind == ELEMENT_INTEGER &&
         resultElement(call).bits > operandElement(call, 0).bits;
}

bool castReadsSigns(Call *call) { return widens(call) && !takesBooleans(call); }
bool productReadsSigns(Call *call) { return widens(call) || valueInteger(call->operands[2], 8); }
bool resizeReadsSigns(Call *call) {
  return widens(call) || tosaHasMode(call->op, "mode", "BILINEAR");
}
bool takesBooleans(Call *call) { return operandElement(call, 0).bits == 1; }

static bool readsSigns(Call *call) {
  const TosaChecks *checks = call->row->details;
  return call->row->parameter & READS_SIGNS || (checks->readsSigns && checks->readsSigns(call));
}

static bool checkUnsignedOperands(Call *call) {
  for (int i = 0; i < call->numOperands; ++i) {
    MlirType type = operandType(call->op, i);
    if (!call->operands[i]->size || !tosaIsUnsigned(type) || !readsSigns(call))
      continue;
    Scan scan;
    Builder *builder = scanBegin(&scan, call->engine, &call->operands[i], 1);
    uint64_t topBit = (uint64_t)1 << (elementOf(type).bits - 1);
    Register isSmall =
        emitCompareWith(builder, OP_COMPARE_UNSIGNED, LESS, scan.elements[0], topBit);
    if (!nestRequire(&scan.nest, isSmall, REASON_FAULTY_CONVERSION))
      return false;
  }
  return true;
}

// Maxima and minima. The lowering starts from the furthest finite number, where the specification
// starts from infinity, or from NaN if it ignores those.

static uint64_t bitsOfFurthest(Element type, bool isNegative) {
  const FloatFormat *format = dataTypeFloatFormat(type.storage);
  uint64_t sign = (uint64_t)1 << (type.bits - 1), magnitude = sign - 1;
  if (format->specials == FLOAT_IEEE)
    magnitude -= (uint64_t)1 << format->mantissaBits;
  if (format->specials == FLOAT_NAN_ALL_ONES)
    --magnitude;
  return isNegative ? sign | magnitude : magnitude;
}

/// The result of the lowered function, which has one operand, on the scan's `element`. Null on
/// failure.
static Value *runOnMapped(Call *call, Scan *scan, Register element) {
  Value *operand = nestFinishOne(&scan->nest, element), *result = NULL;
  bool succeeded = operand && runFunction(call->evaluator, call->lowered, &operand, &result);
  valueRelease(operand);
  return valueIf(succeeded, result);
}

static bool testIsAbsent(Engine *engine, Value *value, uint64_t bits, bool *isAbsent) {
  Scan scan;
  Builder *builder = scanBegin(&scan, engine, &value, 1);
  return scanTest(&scan, emitDiffers(builder, scan.elements[0], bits), isAbsent);
}

/// A result that equals the starting number is right only if its window holds that number, as in
/// an attention mask. So the op runs again with those inputs made zero.
bool checkExtremum(Call *call) {
  Element type = operandElement(call, 0);
  uint64_t start = bitsOfFurthest(type, !(call->row->parameter & FINDS_MINIMUM));
  bool isAbsent = false;
  if (!testIsAbsent(call->engine, call->results[0], start, &isAbsent) || isAbsent)
    return isAbsent;
  Scan scan;
  Builder *builder = scanBegin(&scan, call->engine, call->operands, 1);
  Register x = scan.elements[0], zero = emitConstant(builder, type.size, 0);
  Value *again =
      runOnMapped(call, &scan, emitSelect(builder, emitDiffers(builder, x, start), x, zero));
  bool isTested = again && testIsAbsent(call->engine, again, start, &isAbsent);
  valueRelease(again);
  return isTested && (isAbsent || failAsFaulty(call));
}

/// A row with nothing above the starting number gives index 0, whichever element is greatest. So
/// the op runs again on ranks, in which `-inf` and the starting number are ordinary values.
bool checkLoweredArgmax(Call *call) {
  enum { RANK_OF_INFINITY, RANK_OF_START, RANK_OF_OTHERS };
  Element type = operandElement(call, 0);
  uint64_t start = bitsOfFurthest(type, true);
  bool isAbsent = false;
  if (!testIsAbsent(call->engine, call->results[0], 0, &isAbsent) || isAbsent)
    return isAbsent;
  Scan scan;
  Builder *builder = scanBegin(&scan, call->engine, call->operands, 1);
  Register x = scan.elements[0];
  Register isOrdinary = emitBoth(builder, emitDiffers(builder, x, start),
                                 emitFloatTest(builder, x, type, GREATER | UNORDERED, -INFINITY));
  bool areOrdinary = false;
  if (!scanTest(&scan, isOrdinary, &areOrdinary) || areOrdinary)
    return areOrdinary;

  scanBegin(&scan, call->engine, call->operands, 1);
  x = scan.elements[0];
  // As bits of a float, the ranks are zero and the two least positive numbers.
  Register rank = emitSelect(builder, emitDiffers(builder, x, start),
                             emitConstant(builder, type.size, RANK_OF_OTHERS),
                             emitConstant(builder, type.size, RANK_OF_START));
  rank = emitSelect(builder, emitFloatTest(builder, x, type, EQUAL, -INFINITY),
                    emitConstant(builder, type.size, RANK_OF_INFINITY), rank);
  rank = emitSelect(builder, emitFloatTest(builder, x, type, UNORDERED, 0), x, rank);
  Value *indices[] = {call->results[0], runOnMapped(call, &scan, rank)};
  if (!indices[1])
    return false;
  scanBegin(&scan, call->engine, indices, 2);
  Register agrees =
      emitCompare(builder, OP_COMPARE_UNSIGNED, EQUAL, scan.elements[0], scan.elements[1]);
  Register hasMoved = emitDiffers(builder, scan.elements[0], 0);
  bool isRight = nestRequire(&scan.nest, emitBinary(builder, OP_OR, hasMoved, agrees),
                             REASON_FAULTY_CONVERSION);
  valueRelease(indices[1]);
  return isRight;
}

// Resizing

/// Whether some output lies before the first input, by less than a pixel.
static bool startsBeforeImage(ResizeAxis axis) {
  int64_t first = axis.offset;
  if (first == -axis.numerator && axis.outputs > 1)
    first += axis.denominator;
  return axis.inputs > 1 && first > -axis.numerator && first < 0;
}

/// The lowering computes the way from one input to the next in the elements' own type, where a
/// fraction just below a half may round up to it.
static bool mayPickWrongNeighbour(ResizeAxis axis, int precision) {
  if (axis.inputs == 1 || axis.numerator <= (int64_t)1 << precision)
    return false;
  for (int64_t i = 0; i < axis.outputs; ++i) {
    int64_t shortfall =
        axis.numerator - 2 * ((i * axis.denominator + axis.offset) % axis.numerator);
    if (shortfall > 0 && shortfall <= 3 * axis.numerator >> precision)
      return true;
  }
  return false;
}

static bool isUnscaled(ResizeAxis axis) {
  return axis.numerator == axis.denominator && !axis.offset && !axis.border;
}

/// The lowering extrapolates before the first input, with weights of up to 4 and down to -2. An
/// integer is then wrong. A float is extrapolated between two copies of itself, which is right
/// unless it overflows.
static bool checkBilinear(Call *call, ResizeAxis y, ResizeAxis x) {
  Element type = operandElement(call, 0);
  bool extrapolates = startsBeforeImage(y) || startsBeforeImage(x);
  // It skips these interpolations, and with them an integer's scale and an infinity's NaN.
  bool skips = y.inputs == 1 || x.inputs == 1 || (isUnscaled(y) && isUnscaled(x));
  if (type.kind == ELEMENT_INTEGER) {
    bool isWider = resultElement(call).bits > type.bits;
    return (!extrapolates && (isWider || !skips)) || failAsFaulty(call);
  }
  if (!extrapolates)
    return !skips || requireFiniteOperand(call, 0, REASON_FAULTY_CONVERSION);
  const FloatFormat *format = dataTypeFloatFormat(type.storage);
  Scan scan;
  Builder *builder = scanBegin(&scan, call->engine, call->operands, 1);
  // Each exponent below the last is finite in every format.
  double quarter = ldexp(1, (1 << format->exponentBits) - 3 - format->bias);
  return nestRequire(&scan.nest, emitMagnitudeTest(builder, scan.elements[0], type, LESS, quarter),
                     REASON_FAULTY_CONVERSION);
}

bool checkLoweredResize(Call *call) {
  ResizeAxis y = tosaResizeAxis(call, 0), x = tosaResizeAxis(call, 1);
  Element type = operandElement(call, 0), result = resultElement(call);
  if (type.kind != result.kind)
    return failAsFaulty(call);
  int precision =
      type.kind == ELEMENT_FLOAT ? dataTypeFloatFormat(type.storage)->mantissaBits + 1 : 0;
  // An 8-bit float may not even reach the numerator.
  if (precision && type.size == 1 && maxInt(y.numerator, x.numerator) >= 1 << (precision - 1))
    return failAsFaulty(call);
  if (tosaHasMode(call->op, "mode", "BILINEAR"))
    return checkBilinear(call, y, x);
  return !precision ||
         !(mayPickWrongNeighbour(y, precision) || mayPickWrongNeighbour(x, precision)) ||
         failAsFaulty(call);
}

// Others

/// The lowering fills the kernel with zeros up to a multiple of the stride, and multiplies the
/// input by them.
bool checkTransposedConvolution(Call *call) {
  MlirAttribute stride = opAttribute(call->op, "stride");
  for (int axis = 0; axis < 2; ++axis)
    if (call->operands[1]->shape.extents[1 + axis] % mlirDenseI64ArrayGetElement(stride, axis))
      return requireFiniteOperand(call, 0, REASON_FAULTY_CONVERSION);
  return true;
}

/// In a format without infinity, the lowering's `exp(-x)` overflows to NaN.
bool checkSigmoid(Call *call) {
  Element type = operandElement(call, 0);
  if (dataTypeFloatFormat(type.storage)->specials == FLOAT_IEEE)
    return true;
  Scan scan;
  Builder *builder =
      scanBegin(&scan, call->engine, (Value *const[]){call->operands[0], call->results[0]}, 2);
  Register wasNan = emitFloatTest(builder, scan.elements[0], type, UNORDERED, 0);
  Register isNan = emitFloatTest(builder, scan.elements[1], type, UNORDERED, 0);
  return nestRequire(&scan.nest, emitCompare(builder, OP_COMPARE_UNSIGNED, EQUAL, wasNan, isNan),
                     REASON_FAULTY_CONVERSION);
}

/// Without zero points, MLIR 21 wraps where it should saturate.
bool checkLoweredNegate(Call *call) {
  return LLVM_VERSION_MAJOR >= 22 || operandElement(call, 0).bits >= 32 ||
         valueInteger(call->operands[1], 8) || valueInteger(call->operands[2], 8) ||
         requireNoLeastInteger(call, REASON_FAULTY_CONVERSION);
}

bool checkTosaResults(Call *call) {
  const TosaChecks *checks = call->row->details;
  Runner *const *own =
      operandElement(call, 0).kind == ELEMENT_FLOAT ? checks->onFloats : checks->onIntegers;
  return checkUnsignedOperands(call) && (!own[0] || own[0](call)) && (!own[1] || own[1](call));
}
