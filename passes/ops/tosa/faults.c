#include "passes/ops/tosa/faults.h"

#include "capi/bridge/newer_api.h"
#include "passes/ops/tosa/forms.h"
#include "passes/ops/tosa/scan.h"

#include <math.h>

static Element inputElement(const Call *call) { return elementOf(operandType(call->op, 0)); }

static bool failAsFaulty(Call *call) { return engineFail(call->engine, REASON_FAULTY_CONVERSION); }

static Register emitDiffers(Builder *builder, Register lane, uint64_t bits) {
  return emitCompare(builder, OP_COMPARE_UNSIGNED, LESS | GREATER, lane,
                     emitConstant(builder, sizeOf(builder, lane), bits));
}

// Unsigned integers

/// Whether the op's lowering takes an integer's top bit for its sign.
static bool readsSigns(const Call *call) {
  static const char *const names[] = {
      "tosa.abs",        "tosa.argmax",        "tosa.arithmetic_right_shift",
      "tosa.avg_pool2d", "tosa.conv2d",        "tosa.conv3d",
      "tosa.greater",    "tosa.greater_equal", "tosa.depthwise_conv2d",
      "tosa.intdiv",     "tosa.matmul",        "tosa.maximum",
      "tosa.minimum",    "tosa.negate",        "tosa.reduce_max",
      "tosa.reduce_min", "tosa.reduce_sum",    "tosa.transpose_conv2d",
      "tosa.table"};
  MlirOperation op = call->op;
  Element from = inputElement(call), to = elementOf(resultType(op, 0));
  bool widens = to.kind == ELEMENT_INTEGER && to.bits > from.bits;
  if (opIs(op, "tosa.cast"))
    return widens && from.bits > 1;
  if (opIs(op, "tosa.mul"))
    return widens || valueInteger(call->operands[2], 8);
  if (opIs(op, "tosa.resize"))
    return widens || tosaHasMode(op, "mode", "BILINEAR");
  if (opIs(op, "tosa.max_pool2d") || opIs(op, "tosa.clamp"))
    return from.bits == 1;
  for (size_t i = 0; i < COUNT_OF(names); ++i)
    if (opIs(op, names[i]))
      return true;
  return false;
}

static bool checkUnsignedOperands(Call *call) {
  for (int i = 0; i < call->numOperands; ++i) {
    MlirType type = operandType(call->op, i);
    if (!call->operands[i]->size || !tosaIsUnsigned(type) || !readsSigns(call))
      continue;
    Scan scan;
    Builder *builder = scanBegin(&scan, call->engine, &call->operands[i], 1);
    if (!builder)
      return false;
    Element element = elementOf(type);
    Register topBit = emitConstant(builder, element.size, (uint64_t)1 << (element.bits - 1));
    if (!scanRequire(&scan,
                     emitCompare(builder, OP_COMPARE_UNSIGNED, LESS, scan.elements[0], topBit),
                     REASON_FAULTY_CONVERSION))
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

/// The result of `function`, which has one operand, on the scan's `element`. Null on failure.
static Value *runOnMapped(Call *call, MlirOperation function, Scan *scan, Register element) {
  Value *operand = scanMap(scan, element), *result = NULL;
  if (operand && !runFunction(call->evaluator, function, &operand, &result))
    releaseValues(&result, 1);
  valueRelease(operand);
  return result;
}

static bool testIsAbsent(Engine *engine, Value *value, uint64_t bits, bool *isAbsent) {
  Scan scan;
  Builder *builder = scanBegin(&scan, engine, &value, 1);
  return builder && scanTest(&scan, emitDiffers(builder, scan.elements[0], bits), isAbsent);
}

/// A result that equals the starting number is right only if its window holds that number, as in
/// an attention mask. So the op runs again with those inputs made zero.
static bool checkExtremum(Call *call, MlirOperation function) {
  Element type = inputElement(call);
  uint64_t start = bitsOfFurthest(type, !opIs(call->op, "tosa.reduce_min"));
  bool isAbsent = false;
  if (!testIsAbsent(call->engine, call->results[0], start, &isAbsent))
    return false;
  if (isAbsent)
    return true;
  Scan scan;
  Builder *builder = scanBegin(&scan, call->engine, call->operands, 1);
  if (!builder)
    return false;
  Register x = scan.elements[0], zero = emitConstant(builder, type.size, 0);
  Value *again = runOnMapped(call, function, &scan,
                             emitSelect(builder, emitDiffers(builder, x, start), x, zero));
  bool isTested = again && testIsAbsent(call->engine, again, start, &isAbsent);
  valueRelease(again);
  return isTested && (isAbsent || failAsFaulty(call));
}

/// A row with nothing above the starting number gives index 0, whichever element is greatest. So
/// the op runs again on ranks, in which `-inf` and the starting number are ordinary values.
static bool checkArgmax(Call *call, MlirOperation function) {
  enum { RANK_OF_INFINITY, RANK_OF_START, RANK_OF_OTHERS };
  Element type = inputElement(call);
  uint64_t start = bitsOfFurthest(type, true);
  bool isAbsent = false;
  if (!testIsAbsent(call->engine, call->results[0], 0, &isAbsent))
    return false;
  if (isAbsent)
    return true;
  Scan scan;
  Builder *builder = scanBegin(&scan, call->engine, call->operands, 1);
  if (!builder)
    return false;
  Register x = scan.elements[0];
  Register isOrdinary = emitBinary(builder, OP_AND, emitDiffers(builder, x, start),
                                   emitFloatTest(builder, x, type, GREATER | UNORDERED, -INFINITY));
  bool areOrdinary = false;
  if (!scanTest(&scan, isOrdinary, &areOrdinary))
    return false;
  if (areOrdinary)
    return true;

  if (!scanBegin(&scan, call->engine, call->operands, 1))
    return false;
  x = scan.elements[0];
  // As bits of a float, the ranks are zero and the two least positive numbers.
  Register rank = emitSelect(builder, emitDiffers(builder, x, start),
                             emitConstant(builder, type.size, RANK_OF_OTHERS),
                             emitConstant(builder, type.size, RANK_OF_START));
  rank = emitSelect(builder, emitFloatTest(builder, x, type, EQUAL, -INFINITY),
                    emitConstant(builder, type.size, RANK_OF_INFINITY), rank);
  rank = emitSelect(builder, emitFloatTest(builder, x, type, UNORDERED, 0), x, rank);
  Value *indices[] = {call->results[0], runOnMapped(call, function, &scan, rank)};
  bool isRight = indices[1] && scanBegin(&scan, call->engine, indices, 2);
  if (isRight) {
    Register agrees =
        emitCompare(builder, OP_COMPARE_UNSIGNED, EQUAL, scan.elements[0], scan.elements[1]);
    Register hasMoved = emitDiffers(builder, scan.elements[0], 0);
    isRight =
        scanRequire(&scan, emitBinary(builder, OP_OR, hasMoved, agrees), REASON_FAULTY_CONVERSION);
  }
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
  Element type = inputElement(call);
  bool extrapolates = startsBeforeImage(y) || startsBeforeImage(x);
  // It skips these interpolations, and with them an integer's scale and an infinity's NaN.
  bool skips = y.inputs == 1 || x.inputs == 1 || (isUnscaled(y) && isUnscaled(x));
  if (type.kind == ELEMENT_INTEGER) {
    bool isWider = elementOf(resultType(call->op, 0)).bits > type.bits;
    return (!extrapolates && (isWider || !skips)) || failAsFaulty(call);
  }
  if (!extrapolates)
    return !skips || requireFiniteOperand(call, 0, REASON_FAULTY_CONVERSION);
  const FloatFormat *format = dataTypeFloatFormat(type.storage);
  Scan scan;
  Builder *builder = scanBegin(&scan, call->engine, call->operands, 1);
  if (!builder)
    return false;
  // Each exponent below the last is finite in every format.
  double quarter = ldexp(1, (1 << format->exponentBits) - 3 - format->bias);
  return scanRequire(&scan, emitMagnitudeTest(builder, scan.elements[0], type, LESS, quarter),
                     REASON_FAULTY_CONVERSION);
}

static bool checkResize(Call *call) {
  ResizeAxis y = tosaResizeAxis(call, 0), x = tosaResizeAxis(call, 1);
  Element type = inputElement(call), result = elementOf(resultType(call->op, 0));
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
static bool checkTransposedConvolution(Call *call) {
  MlirAttribute stride = opAttribute(call->op, "stride");
  for (int axis = 0; axis < 2; ++axis)
    if (call->operands[1]->shape.extents[1 + axis] % mlirDenseI64ArrayGetElement(stride, axis))
      return requireFiniteOperand(call, 0, REASON_FAULTY_CONVERSION);
  return true;
}

/// In a format without infinity, the lowering's `exp(-x)` overflows to NaN.
static bool checkSigmoid(Call *call) {
  Element type = inputElement(call);
  if (dataTypeFloatFormat(type.storage)->specials == FLOAT_IEEE)
    return true;
  Scan scan;
  Builder *builder =
      scanBegin(&scan, call->engine, (Value *const[]){call->operands[0], call->results[0]}, 2);
  if (!builder)
    return false;
  Register wasNan = emitFloatTest(builder, scan.elements[0], type, UNORDERED, 0);
  Register isNan = emitFloatTest(builder, scan.elements[1], type, UNORDERED, 0);
  return scanRequire(&scan, emitCompare(builder, OP_COMPARE_UNSIGNED, EQUAL, wasNan, isNan),
                     REASON_FAULTY_CONVERSION);
}

static bool checkFloats(Call *call, MlirOperation function) {
  MlirOperation op = call->op;
  if (opIs(op, "tosa.reduce_max") || opIs(op, "tosa.reduce_min") || opIs(op, "tosa.max_pool2d"))
    return checkExtremum(call, function);
  if (opIs(op, "tosa.argmax"))
    return checkArgmax(call, function);
  if (opIs(op, "tosa.transpose_conv2d"))
    return checkTransposedConvolution(call);
  if (opIs(op, "tosa.sigmoid"))
    return checkSigmoid(call);
  return true;
}

bool tosaResultIsRight(Call *call, MlirOperation function) {
  if (!checkUnsignedOperands(call) || (opIs(call->op, "tosa.resize") && !checkResize(call)))
    return false;
  if (inputElement(call).kind == ELEMENT_FLOAT)
    return checkFloats(call, function);
  // Without zero points, MLIR 21 wraps where it should saturate.
  if (LLVM_VERSION_MAJOR < 22 && opIs(call->op, "tosa.negate") && inputElement(call).bits < 32 &&
      !valueInteger(call->operands[1], 8) && !valueInteger(call->operands[2], 8))
    return requireNoLeastInteger(call, REASON_FAULTY_CONVERSION);
  return true;
}
