// When an elementwise or indexing op must stay, although it has a lowering.

#include "passes/ops/interpreter/scan.h"
#include "passes/ops/stablehlo/stablehlo.h"

bool typeIsQuantised(MlirType type) {
  return !mlirTypeEqual(storedTypeOf(type), elementTypeOf(type)) ||
         mlirTypeIsAOpaque(elementTypeOf(type));
}

bool typeIsUnsigned(MlirType type) {
  return mlirTypeIsAInteger(elementTypeOf(type)) && mlirIntegerTypeIsUnsigned(elementTypeOf(type));
}

Reason checkStablehloTypes(MlirOperation op, __attribute__((unused)) bool isNested) {
  intptr_t numOperands = mlirOperationGetNumOperands(op);
  for (intptr_t i = 0; i < numOperands + mlirOperationGetNumResults(op); ++i)
    if (typeIsQuantised(i < numOperands ? operandType(op, i) : resultType(op, i - numOperands)))
      return REASON_UNSUPPORTED_TYPE;
  return REASON_NONE;
}

static bool takes(MlirOperation op, ElementKind kind) {
  return mlirOperationGetNumOperands(op) && elementOf(operandType(op, 0)).kind == kind;
}

/// For an op whose integers need a check of their values.
static Reason checkIntegerForm(MlirOperation op, bool isNested) {
  return isNested && takes(op, ELEMENT_INTEGER) ? REASON_UNSPECIFIED
                                                : checkStablehloTypes(op, isNested);
}

const Lowering stablehloLowering = {AS_DECLARED, .checkForm = checkStablehloTypes};

static bool hasIntegers(const Call *call) {
  return call->numOperands == 2 && operandElement(call, 0).kind == ELEMENT_INTEGER &&
         shapeElements(&call->operands[0]->shape);
}

/// The lowering invents a value for a division by zero, and for one that overflows.
static bool checkDivision(Call *call) {
  if (!hasIntegers(call))
    return true;
  uint64_t least = (uint64_t)1 << (operandElement(call, 0).bits - 1);
  Scan scan;
  Builder *builder = scanBegin(&scan, call->engine, call->operands, 2);
  Register holds = emitDiffers(builder, scan.elements[1], 0);
  if (!typeIsUnsigned(operandType(call->op, 0)))
    holds = emitBoth(builder, holds,
                     emitBinary(builder, OP_OR, emitDiffers(builder, scan.elements[0], least),
                                emitDiffers(builder, scan.elements[1], 2 * least - 1)));
  return nestRequire(&scan.nest, holds, REASON_DIVISION);
}

const Lowering stablehloDivision = {AS_DECLARED, .checkForm = checkIntegerForm,
                                    .checkResults = checkDivision};

/// The lowering reads six bits of an integer exponent, and takes it for signed.
static bool checkPower(Call *call) {
  enum { EXPONENTS_READ = 64 };
  if (!hasIntegers(call))
    return true;
  Scan scan;
  Builder *builder = scanBegin(&scan, call->engine, call->operands + 1, 1);
  Register exponent = emitSigned64(builder, scan.elements[0], operandElement(call, 1));
  Opcode compare =
      typeIsUnsigned(operandType(call->op, 0)) ? OP_COMPARE_UNSIGNED : OP_COMPARE_SIGNED;
  return nestRequire(&scan.nest, emitCompareWith(builder, compare, LESS, exponent, EXPONENTS_READ),
                     REASON_FAULTY_CONVERSION);
}

const Lowering stablehloPower = {AS_DECLARED, .checkForm = checkIntegerForm,
                                 .checkResults = checkPower};

/// Whether it asks which of two complex numbers is the greater.
static bool ordersComplexNumbers(MlirOperation op) {
  if (!takes(op, ELEMENT_COMPLEX))
    return false;
  MlirAttribute direction = opAttribute(op, "comparison_direction");
  char *text = direction.ptr ? attributeToText(direction) : NULL;
  bool orders = !text || !(strstr(text, "EQ") || strstr(text, "NE"));
  free(text);
  return orders;
}

static Reason checkOrderingForm(MlirOperation op, bool isNested) {
  return isNested && ordersComplexNumbers(op) ? REASON_FAULTY_CONVERSION
                                              : checkStablehloTypes(op, isNested);
}

/// The lowering can overlook the imaginary parts, so the real ones must decide.
static bool checkOrdering(Call *call) {
  if (!ordersComplexNumbers(call->op) || !shapeElements(&call->results[0]->shape))
    return true;
  if (call->numOperands > MAX_SCANNED)
    return engineFail(call->engine, REASON_UNSUPPORTED_OP);
  Element part = elementOf(mlirComplexTypeGetElementType(elementTypeOf(operandType(call->op, 0))));
  Scan scan;
  Builder *builder = scanBegin(&scan, call->engine, call->operands, call->numOperands);
  Register reals[MAX_SCANNED], imaginaries[MAX_SCANNED], holds = emitConstant(builder, 1, 1);
  for (int i = 0; i < call->numOperands; ++i) {
    reals[i] =
        decodeFloat(builder, emitConversion(builder, OP_FIRST, part.size, scan.elements[i]), part);
    imaginaries[i] =
        decodeFloat(builder, emitConversion(builder, OP_SECOND, part.size, scan.elements[i]), part);
    for (int j = 0; j < i; ++j) {
      Register same = emitBoth(builder, compareFloats(builder, EQUAL, reals[i], reals[j]),
                               compareFloats(builder, EQUAL, imaginaries[i], imaginaries[j]));
      Register differ = compareFloats(builder, LESS | GREATER, reals[i], reals[j]);
      holds = emitBoth(builder, holds, emitBinary(builder, OP_OR, same, differ));
    }
  }
  return nestRequire(&scan.nest, holds, REASON_FAULTY_CONVERSION);
}

const Lowering stablehloOrdering = {AS_DECLARED, .checkForm = checkOrderingForm,
                                    .checkResults = checkOrdering};

/// On booleans the specification adds by `or`, and the lowering by `xor`.
static Reason checkAdditionForm(MlirOperation op, bool isNested) {
  bool addsBooleans = mlirOperationGetNumOperands(op) && elementOf(operandType(op, 0)).bits == 1;
  return addsBooleans ? REASON_FAULTY_CONVERSION : checkStablehloTypes(op, isNested);
}

const Lowering stablehloAddition = {AS_DECLARED, .checkForm = checkAdditionForm};

/// The lowering crashes on an unsigned scalar that stays a scalar.
static Reason checkReshapeForm(MlirOperation op, bool isNested) {
  const int64_t *extents;
  bool crashes = mlirOperationGetNumOperands(op) && mlirOperationGetNumResults(op) &&
                 typeIsUnsigned(resultType(op, 0)) &&
                 !bridgeTypeGetShape(operandType(op, 0), &extents) &&
                 !bridgeTypeGetShape(resultType(op, 0), &extents);
  return crashes ? REASON_FAULTY_CONVERSION : checkStablehloTypes(op, isNested);
}

const Lowering stablehloReshape = {AS_DECLARED, .checkForm = checkReshapeForm};

bool requireSmallIndices(Call *call, int first, int end) {
  for (int i = first; i < end; ++i) {
    if (!typeIsUnsigned(operandType(call->op, i)) || !shapeElements(&call->operands[i]->shape))
      continue;
    Scan scan;
    Builder *builder = scanBegin(&scan, call->engine, call->operands + i, 1);
    uint64_t topBit = (uint64_t)1 << (operandElement(call, i).bits - 1);
    if (!nestRequire(&scan.nest,
                     emitCompareWith(builder, OP_COMPARE_UNSIGNED, LESS, scan.elements[0], topBit),
                     REASON_UNSPECIFIED))
      return false;
  }
  return true;
}

static Reason checkIndexingForm(MlirOperation op, bool isNested) {
  return isNested ? REASON_UNSPECIFIED : checkStablehloTypes(op, isNested);
}

/// The row's `details` point to the position of the first index among the operands.
static bool checkIndices(Call *call) {
  return requireSmallIndices(call, *(const int *)call->row->details, call->numOperands);
}

const Lowering stablehloIndexing = {AS_DECLARED, .checkForm = checkIndexingForm,
                                    .checkResults = checkIndices};

/// The lowering ignores batching dimensions, or crashes on them.
static Reason checkGatherForm(MlirOperation op, bool isNested) {
  MlirAttribute numbers = opAttribute(op, "dimension_numbers");
  char *text = numbers.ptr ? attributeToText(numbers) : NULL;
  const char *list = text ? strstr(text, "operand_batching_dims") : NULL;
  bool hasBatches = list && strcspn(list, "0123456789") < strcspn(list, "]");
  free(text);
  return hasBatches ? REASON_FAULTY_CONVERSION : checkIndexingForm(op, isNested);
}

const Lowering stablehloGather = {AS_DECLARED, .checkForm = checkGatherForm,
                                  .checkResults = checkIndices};

/// The lowering takes every float for one with infinities, and with IEEE's bias. Without a
/// mantissa, it keeps a NaN that the interpreter makes infinite.
static Reason checkRoundingForm(MlirOperation op, bool isNested) {
  const FloatFormat *format = mlirOperationGetNumOperands(op)
                                  ? dataTypeFloatFormat(elementOf(operandType(op, 0)).storage)
                                  : NULL;
  MlirAttribute mantissa = opAttribute(op, "mantissa_bits");
  bool hasMantissa = mantissa.ptr && mlirAttributeIsAInteger(mantissa) &&
                     elementOf(mlirAttributeGetType(mantissa)).bits &&
                     mlirIntegerAttrGetValueSInt(mantissa) > 0;
  return hasMantissa && format && format->specials == FLOAT_IEEE ? checkStablehloTypes(op, isNested)
                                                                 : REASON_FAULTY_CONVERSION;
}

const Lowering stablehloRounding = {AS_DECLARED, .checkForm = checkRoundingForm};
