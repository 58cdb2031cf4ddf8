// When a reduction, a product or a convolution must stay, although it has a lowering.

#include "mlir-c/AffineExpr.h"
#include "mlir-c/Dialect/Linalg.h"
#include "passes/ops/interpreter/scan.h"
#include "passes/ops/stablehlo/stablehlo.h"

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

Combiner combinerOf(MlirOperation op, intptr_t r) {
  MlirOperation exit = exitOfRegion(op, r);
  if (mlirOperationIsNull(exit) || !mlirOperationGetNumOperands(exit))
    return COMBINE_OTHER;
  MlirBlock block = opBlock(op, r);
  if (returnsSecondOperands(block, exit))
    return COMBINE_REPLACE;
  Combiner first = combinerOfResult(block, exit, 0);
  for (intptr_t i = 1; i < mlirOperationGetNumOperands(exit); ++i)
    first = combinerOfResult(block, exit, i) == first ? first : COMBINE_OTHER;
  return !first && onlyChooses(block, exit) ? COMBINE_CHOOSE : first;
}

/// The lowering and the interpreter round such a sum at each step, and real back ends only at the
/// end.
static bool isNarrowFloat(MlirType type) {
  Element element = elementOf(type);
  return element.kind == ELEMENT_FLOAT && element.bits < 32;
}

/// Past this many terms of one size, a sum that is taken in order would stop growing.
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
  Combiner combiner = combinerOf(op, 0);
  return isNested || combiner == COMBINE_OTHER || combiner == COMBINE_REPLACE
             ? REASON_UNSPECIFIED
             : checkStablehloTypes(op, isNested);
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

bool requireIdentity(Call *call, int operand, Combiner combiner) {
  MlirType type = operandType(call->op, operand);
  if (combiner == COMBINE_IDEMPOTENT || combiner == COMBINE_CHOOSE)
    return true;
  if (typeIsQuantised(type))
    return engineFail(call->engine, REASON_UNSUPPORTED_TYPE);
  Scan scan;
  Builder *builder = scanBegin(&scan, call->engine, call->operands + operand, 1);
  Register isIdentity = emitEquals(builder, scan.elements[0], type, combiner == COMBINE_MULTIPLY);
  return nestRequire(&scan.nest, isIdentity, REASON_UNSPECIFIED);
}

static bool checkReduction(Call *call) {
  Combiner combiner = combinerOf(call->op, 0);
  if (call->numOperands != 2 * call->numResults)
    return engineFail(call->engine, REASON_UNSUPPORTED_OP);
  for (int i = call->numResults; i < call->numOperands; ++i) {
    MlirType type = operandType(call->op, i);
    bool rounds = combiner == COMBINE_ADD || combiner == COMBINE_MULTIPLY;
    // Two terms are rounded only once.
    if ((rounds && isNarrowFloat(type) && termsOfReduction(call) > 2) ||
        (combiner == COMBINE_ADD && termsOfReduction(call) > mostTermsOf(type)))
      return engineFail(call->engine, REASON_UNSPECIFIED);
    if (!requireIdentity(call, i, combiner))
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
         (a.kind == b.kind && a.bits < b.bits && a.bits > 1 && !typeIsUnsigned(from));
}

static Reason checkContractionForm(MlirOperation op, bool isNested) {
  // An algorithm names a rounding that the lowering ignores.
  if (isNested || opAttribute(op, "algorithm").ptr)
    return REASON_UNSPECIFIED;
  if (mlirOperationGetNumOperands(op) < 2 || mlirOperationGetNumResults(op) != 1)
    return REASON_UNSUPPORTED_OP;
  Reason reason = checkStablehloTypes(op, isNested);
  for (int i = 0; !reason && i < 2; ++i)
    if (!widensExactly(operandType(op, i), resultType(op, 0)))
      reason = typeIsUnsigned(operandType(op, i)) ? REASON_FAULTY_CONVERSION : REASON_UNSPECIFIED;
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
  MlirType type = resultType(call->op, 0);
  int64_t mostTerms = isNarrowFloat(type) ? 1 : mostTermsOf(type);
  FOR_EACH_NESTED_OP (op, call->lowered)
    if (bridgeOpIsStructured(op) && termsOfStructuredOp(op) > mostTerms)
      return engineFail(call->engine, REASON_UNSPECIFIED);
  return true;
}

const Lowering stablehloContraction = {AS_DECLARED, .checkForm = checkContractionForm,
                                       .checkResults = checkContraction};

/// The lowering and the interpreter disagree on a reversed window, and the interpreter multiplies
/// in the operands' type where XLA uses the result's. The two also sum in different orders, which
/// shows in a narrow float.
static Reason checkConvolutionForm(MlirOperation op, bool isNested) {
  Reason reason = checkContractionForm(op, isNested);
  if (reason)
    return reason;
  MlirAttribute reversal = opAttribute(op, "window_reversal");
  char *text = reversal.ptr ? attributeToText(reversal) : NULL;
  bool reverses = text && strstr(text, "true");
  free(text);
  for (int i = 0; i < 2; ++i)
    if (!mlirTypeEqual(elementTypeOf(operandType(op, i)), elementTypeOf(resultType(op, 0))))
      return REASON_UNSPECIFIED;
  if (isNarrowFloat(resultType(op, 0)))
    return REASON_UNSPECIFIED;
  return reverses ? REASON_FAULTY_CONVERSION : REASON_NONE;
}

/// A back end may multiply the kernel by the padding, or skip that.
static bool checkConvolution(Call *call) {
  return checkContraction(call) && (!shapeElements(&call->operands[1]->shape) ||
                                    requireFiniteOperand(call, 1, REASON_UNSPECIFIED));
}

const Lowering stablehloConvolution = {AS_DECLARED, .checkForm = checkConvolutionForm,
                                       .checkResults = checkConvolution};
