#include "mlir-c/AffineExpr.h"
#include "mlir-c/Dialect/Linalg.h"
#include "passes/ops/interpreter/scan.h"
#include "passes/ops/stablehlo/stablehlo.h"

static bool isQuantised(MlirType type) {
  return !mlirTypeEqual(storedTypeOf(type), elementTypeOf(type)) ||
         mlirTypeIsAOpaque(elementTypeOf(type));
}

static bool isUnsigned(MlirType type) {
  return mlirTypeIsAInteger(elementTypeOf(type)) && mlirIntegerTypeIsUnsigned(elementTypeOf(type));
}

/// Back ends differ in how they compute with quantised types.
static Reason checkTypes(MlirOperation op, bool isNested) {
  intptr_t numOperands = mlirOperationGetNumOperands(op);
  for (intptr_t i = 0; i < numOperands + mlirOperationGetNumResults(op); ++i)
    if (isQuantised(i < numOperands ? operandType(op, i) : resultType(op, i - numOperands)))
      return REASON_UNSUPPORTED_TYPE;
  bool needsValues = opRowOf(op)->lowering->checkResults && numOperands &&
                     elementOf(operandType(op, 0)).kind == ELEMENT_INTEGER;
  return isNested && needsValues ? REASON_UNSPECIFIED : REASON_NONE;
}

const Lowering stablehloLowering = {AS_DECLARED, .checkForm = checkTypes};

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
  if (!isUnsigned(operandType(call->op, 0)))
    holds = emitBoth(builder, holds,
                     emitBinary(builder, OP_OR, emitDiffers(builder, scan.elements[0], least),
                                emitDiffers(builder, scan.elements[1], 2 * least - 1)));
  return nestRequire(&scan.nest, holds, REASON_DIVISION);
}

const Lowering stablehloDivision = {AS_DECLARED, .checkForm = checkTypes,
                                    .checkResults = checkDivision};

/// The lowering reads six bits of an integer exponent, and takes it for signed.
static bool checkPower(Call *call) {
  enum { EXPONENTS_READ = 64 };
  if (!hasIntegers(call))
    return true;
  Scan scan;
  Builder *builder = scanBegin(&scan, call->engine, call->operands + 1, 1);
  Register exponent = emitSigned64(builder, scan.elements[0], operandElement(call, 1));
  Opcode compare = isUnsigned(operandType(call->op, 0)) ? OP_COMPARE_UNSIGNED : OP_COMPARE_SIGNED;
  return nestRequire(&scan.nest, emitCompareWith(builder, compare, LESS, exponent, EXPONENTS_READ),
                     REASON_FAULTY_CONVERSION);
}

const Lowering stablehloPower = {AS_DECLARED, .checkForm = checkTypes, .checkResults = checkPower};

/// On booleans the specification adds by `or`, and the lowering by `xor`.
static Reason checkAdditionForm(MlirOperation op, bool isNested) {
  bool addsBooleans = mlirOperationGetNumOperands(op) && elementOf(operandType(op, 0)).bits == 1;
  return addsBooleans ? REASON_FAULTY_CONVERSION : checkTypes(op, isNested);
}

const Lowering stablehloAddition = {AS_DECLARED, .checkForm = checkAdditionForm};

bool requireSmallIndices(Call *call, int first, int end) {
  for (int i = first; i < end; ++i) {
    if (!isUnsigned(operandType(call->op, i)) || !shapeElements(&call->operands[i]->shape))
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

/// The row's `details` point to the position of the first index among the operands.
static bool checkIndices(Call *call) {
  return requireSmallIndices(call, *(const int *)call->row->details, call->numOperands);
}

const Lowering stablehloIndexing = {AS_DECLARED, .checkForm = checkTypes,
                                    .checkResults = checkIndices};

/// The lowering ignores batching dimensions, or crashes on them.
static Reason checkGatherForm(MlirOperation op, bool isNested) {
  MlirAttribute numbers = opAttribute(op, "dimension_numbers");
  char *text = numbers.ptr ? attributeToText(numbers) : NULL;
  const char *list = text ? strstr(text, "operand_batching_dims") : NULL;
  bool hasBatches = list && strcspn(list, "0123456789") < strcspn(list, "]");
  free(text);
  return hasBatches ? REASON_FAULTY_CONVERSION : checkTypes(op, isNested);
}

const Lowering stablehloGather = {AS_DECLARED, .checkForm = checkGatherForm,
                                  .checkResults = checkIndices};

/// The lowering takes every float for one with infinities, and with IEEE's bias.
static Reason checkRoundingForm(MlirOperation op, bool isNested) {
  const FloatFormat *format = mlirOperationGetNumOperands(op)
                                  ? dataTypeFloatFormat(elementOf(operandType(op, 0)).storage)
                                  : NULL;
  return format && format->specials == FLOAT_IEEE ? checkTypes(op, isNested)
                                                  : REASON_FAULTY_CONVERSION;
}

const Lowering stablehloRounding = {AS_DECLARED, .checkForm = checkRoundingForm};

static bool returnsSecondOperands(MlirBlock block, MlirOperation exit) {
  intptr_t count = mlirOperationGetNumOperands(exit);
  bool does = mlirBlockGetNumArguments(block) == 2 * count;
  for (intptr_t i = 0; does && i < count; ++i)
    does = mlirValueEqual(mlirOperationGetOperand(exit, i), mlirBlockGetArgument(block, count + i));
  return does;
}

/// Unless the value is one op on arguments `i` and `count + i`, that is COMBINE_OTHER.
static Combiner combinerOfResult(MlirBlock block, MlirOperation exit, intptr_t i) {
  intptr_t count = mlirOperationGetNumOperands(exit);
  MlirOperation op = definingOp(mlirOperationGetOperand(exit, i));
  if (!op.ptr || opRowOf(op)->model != &stablehloModel || mlirOperationGetNumOperands(op) != 2 ||
      mlirBlockGetNumArguments(block) != 2 * count)
    return COMBINE_OTHER;
  MlirValue a = mlirBlockGetArgument(block, i), b = mlirBlockGetArgument(block, count + i);
  bool isSwapped = mlirValueEqual(mlirOperationGetOperand(op, 0), b);
  bool takesBoth = mlirValueEqual(mlirOperationGetOperand(op, isSwapped), a) &&
                   mlirValueEqual(mlirOperationGetOperand(op, !isSwapped), b);
  return takesBoth ? (Combiner)opRowOf(op)->parameter : COMBINE_OTHER;
}

static bool onlyChooses(MlirBlock block, MlirOperation exit) {
  bool compares = false;
  FOR_EACH_OP (op, block) {
    bool isComparison = opRowOf(op)->arithmetic == ARITHMETIC_COMPARE;
    compares |= isComparison;
    if (op.ptr != exit.ptr && !isComparison && opRowOf(op)->arithmetic != ARITHMETIC_SELECT &&
        opRowOf(op)->parameter != COMBINE_IDEMPOTENT && !opIsConstant(op))
      return false;
  }
  return compares;
}

Combiner combinerOf(MlirOperation op) {
  MlirOperation exit = exitOfRegion(op, 0);
  if (mlirOperationIsNull(exit) || !mlirOperationGetNumOperands(exit))
    return COMBINE_OTHER;
  MlirBlock block = opBlock(op, 0);
  if (returnsSecondOperands(block, exit))
    return COMBINE_REPLACE;
  Combiner first = combinerOfResult(block, exit, 0);
  for (intptr_t i = 1; i < mlirOperationGetNumOperands(exit); ++i)
    first = combinerOfResult(block, exit, i) == first ? first : COMBINE_OTHER;
  return !first && onlyChooses(block, exit) ? COMBINE_CHOOSE : first;
}

/// The lowering and the interpreter round a sum after each term, and real back ends do not. Past
/// this many terms of one size, the sum would stop growing.
static int64_t mostTermsOf(MlirType type) {
  MlirType element = elementTypeOf(type);
  if (mlirTypeIsAComplex(element))
    element = mlirComplexTypeGetElementType(element);
  const FloatFormat *format = dataTypeFloatFormat(elementOf(element).storage);
  return format ? (int64_t)1 << format->mantissaBits : INT64_MAX;
}

static int64_t termsOfReduction(const Call *call) {
  MlirAttribute window = opAttribute(call->op, "window_dimensions");
  if (!window.ptr || !mlirAttributeIsADenseI64Array(window))
    return shapeElements(&call->operands[0]->shape) /
           maxInt(shapeElements(&call->results[0]->shape), 1);
  int64_t terms = 1;
  for (intptr_t d = 0; d < mlirDenseArrayGetNumElements(window); ++d)
    terms = saturatingMultiply(terms, maxInt(mlirDenseI64ArrayGetElement(window, d), 0));
  return terms;
}

/// A back end may take the elements in any order.
static Reason checkReductionForm(MlirOperation op, bool isNested) {
  Combiner combiner = combinerOf(op);
  return isNested || combiner == COMBINE_OTHER || combiner == COMBINE_REPLACE
             ? REASON_UNSPECIFIED
             : checkTypes(op, isNested);
}

/// Whether each element is `number`. One of a complex type has no imaginary part.
static Register emitEquals(Builder *builder, Register lane, MlirType type, int number) {
  Element element = elementOf(type);
  if (element.kind == ELEMENT_INTEGER)
    return emitCompareWith(builder, OP_COMPARE_UNSIGNED, EQUAL, lane, (uint64_t)number);
  if (element.kind == ELEMENT_FLOAT)
    return emitFloatTest(builder, lane, element, EQUAL, number);
  MlirType part = mlirComplexTypeGetElementType(elementTypeOf(type));
  int size = element.size / 2;
  return emitBoth(builder,
                  emitEquals(builder, emitConversion(builder, OP_FIRST, size, lane), part, number),
                  emitEquals(builder, emitConversion(builder, OP_SECOND, size, lane), part, 0));
}

/// A back end may also bring in the initial value any number of times.
static bool checkReduction(Call *call) {
  Combiner combiner = combinerOf(call->op);
  if (combiner == COMBINE_IDEMPOTENT || combiner == COMBINE_CHOOSE)
    return true;
  if (call->numOperands != 2 * call->numResults)
    return engineFail(call->engine, REASON_UNSUPPORTED_OP);
  for (int i = call->numResults; i < call->numOperands; ++i) {
    MlirType type = operandType(call->op, i);
    if (combiner == COMBINE_ADD && termsOfReduction(call) > mostTermsOf(type))
      return engineFail(call->engine, REASON_UNSPECIFIED);
    Scan scan;
    Builder *builder = scanBegin(&scan, call->engine, call->operands + i, 1);
    Register isIdentity = emitEquals(builder, scan.elements[0], type, combiner == COMBINE_MULTIPLY);
    if (!nestRequire(&scan.nest, isIdentity, REASON_UNSPECIFIED))
      return false;
  }
  return true;
}

const Lowering stablehloReduction = {AS_DECLARED, .checkForm = checkReductionForm,
                                     .checkResults = checkReduction};

/// Whether the type `to` holds every value of `from`, and the lowering converts them so.
static bool widensExactly(MlirType from, MlirType to) {
  Element a = elementOf(from), b = elementOf(to);
  return mlirTypeEqual(elementTypeOf(from), elementTypeOf(to)) ||
         (a.kind == b.kind && a.bits < b.bits && a.bits > 1 && !isUnsigned(from));
}

static Reason checkContractionForm(MlirOperation op, bool isNested) {
  // An algorithm names a rounding that the lowering ignores.
  if (isNested || opAttribute(op, "algorithm").ptr)
    return REASON_UNSPECIFIED;
  if (mlirOperationGetNumOperands(op) < 2 || mlirOperationGetNumResults(op) != 1)
    return REASON_UNSUPPORTED_OP;
  Reason reason = checkTypes(op, isNested);
  for (int i = 0; !reason && i < 2; ++i)
    if (!widensExactly(operandType(op, i), resultType(op, 0)))
      reason = isUnsigned(operandType(op, i)) ? REASON_FAULTY_CONVERSION : REASON_UNSPECIFIED;
  return reason;
}

/// The points of a structured op's loops that go into one element of its result. A loop of a
/// dynamic extent counts once.
static int64_t termsOfStructuredOp(MlirOperation op) {
  MlirAttribute maps = mlirLinalgGetIndexingMapsAttribute(op);
  int64_t extents[PRERUN_MAX_RANK] = {0}, terms = 1;
  intptr_t last = mlirOperationGetNumOperands(op) - 1;
  for (intptr_t i = 0; i <= last; ++i) {
    MlirAffineMap map = mlirAffineMapAttrGetValue(mlirArrayAttrGetElement(maps, i));
    for (intptr_t d = 0; d < mlirAffineMapGetNumResults(map); ++d) {
      MlirAffineExpr subscript = mlirAffineMapGetResult(map, d);
      intptr_t loop =
          mlirAffineExprIsADim(subscript) ? mlirAffineDimExprGetPosition(subscript) : -1;
      if (loop >= 0 && loop < PRERUN_MAX_RANK)
        extents[loop] = i == last ? 1 : mlirShapedTypeGetDimSize(operandType(op, i), d);
    }
  }
  for (int loop = 0; loop < PRERUN_MAX_RANK; ++loop)
    terms = saturatingMultiply(terms, maxInt(extents[loop], 1));
  return terms;
}

static bool checkContraction(Call *call) {
  FOR_EACH_NESTED_OP (op, call->lowered)
    if (bridgeOpIsStructured(op) && termsOfStructuredOp(op) > mostTermsOf(resultType(call->op, 0)))
      return engineFail(call->engine, REASON_UNSPECIFIED);
  return true;
}

const Lowering stablehloContraction = {AS_DECLARED, .checkForm = checkContractionForm,
                                       .checkResults = checkContraction};
