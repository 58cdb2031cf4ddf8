// Keeps from torch-mlir's lowering the inputs on which it does not give what PyTorch does. It takes
// unsigned integers for signed ones, loses NaNs, and rounds each step of an op to a 16-bit float
// where PyTorch rounds once.

#include "passes/ops/interpreter/scan.h"
#include "passes/ops/interpreter/scratch.h"
#include "passes/ops/torch/torch.h"

#include <math.h>

static bool isUnsigned(MlirType element) {
  return mlirTypeIsAInteger(element) && mlirIntegerTypeIsUnsigned(element);
}

static bool isHalf(Element element) { return element.kind == ELEMENT_FLOAT && element.bits <= 16; }

static MlirType typeOfValue(MlirValue value) { return builtinTypeOf(mlirValueGetType(value)); }

/// The tensors that the op takes, even through a list, and then those that it gives, as an stb_ds
/// array.
static MlirType *listTensors(MlirOperation op) {
  MlirValue *values = scratchFormOf(op).inputs;
  MlirType *types = NULL;
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); ++i)
    arrput(values, mlirOperationGetResult(op, i));
  for (ptrdiff_t i = 0; i < arrlen(values); ++i)
    if (mlirTypeIsATensor(typeOfValue(values[i])))
      arrput(types, typeOfValue(values[i]));
  arrfree(values);
  return types;
}

/// Whether each tensor has this type of elements, or is a mask or, in a move, an index.
static bool isOnlyType(const MlirType *tensors, MlirType element, int domain) {
  for (ptrdiff_t i = 0; i < arrlen(tensors); ++i) {
    Element other = elementOf(tensors[i]);
    bool isIndex = domain & MOVES && i + 1 < arrlen(tensors) && other.kind == ELEMENT_INTEGER &&
                   other.bits >= 32;
    if (!mlirTypeEqual(elementTypeOf(tensors[i]), element) && other.bits != 1 && !isIndex)
      return false;
  }
  return true;
}

static bool takesType(const MlirType *tensors, MlirType tensor, int domain) {
  Element element = elementOf(tensor);
  bool isOnly = isOnlyType(tensors, elementTypeOf(tensor), domain);
  if (element.kind == ELEMENT_COMPLEX)
    return domain & MOVES && isOnly;
  if (isUnsigned(elementTypeOf(tensor)) && element.bits > 8)
    return domain & MOVES && isOnly;
  // PyTorch rounds an f64 twice on its way to a narrower type than f32.
  if (element.kind == ELEMENT_FLOAT && element.bits == 64 && isHalf(elementOf(arrlast(tensors))))
    return false;
  if (domain & CONVERTS)
    return true;
  // PyTorch takes a tensor of rank 0 as it does a scalar, and rounds it at another point.
  bool minds = domain & COMPARES ? element.bits < 64 : isHalf(element) && !(domain & MOVES);
  for (ptrdiff_t i = 0; minds && !isOnly && i < arrlen(tensors); ++i)
    if (!mlirShapedTypeGetRank(tensors[i]))
      return false;
  if (element.kind == ELEMENT_INTEGER && domain & NO_BYTES && element.bits == 8)
    return false;
  if (element.kind == ELEMENT_INTEGER)
    return element.bits == 1                   ? domain & TAKES_BOOL
           : isUnsigned(elementTypeOf(tensor)) ? domain & TAKES_UNSIGNED && isOnly
                                               : !(domain & NO_INTEGERS);
  if (domain & NO_FLOATS || (domain & NO_F64 && element.bits == 64))
    return false;
  if (!isHalf(element))
    return true;
  return element.bits == 16 ? domain & TAKES_HALF : domain & MOVES && isOnly;
}

/// The lowering converts a scalar to the type of the tensor first, and PyTorch may not.
static bool scalarFits(MlirValue scalar, MlirType tensor, int domain) {
  Element element = elementOf(tensor);
  double number;
  if (torchIsNone(scalar) ||
      (element.kind == ELEMENT_FLOAT && (!isHalf(element) || domain & MOVES)))
    return true;
  if (!torchReadNumber(scalar, &number))
    return element.bits == 64;
  if (element.kind == ELEMENT_FLOAT) {
    MlirAttribute rounded =
        mlirFloatAttrDoubleGet(mlirTypeGetContext(tensor), elementTypeOf(tensor), number);
    return mlirFloatAttrGetValueDouble(rounded) == number;
  }
  bool isSigned = element.bits > 1 && !isUnsigned(elementTypeOf(tensor));
  double end = ldexp(1, element.bits - isSigned);
  return (number < end || element.bits == 64) && number >= (isSigned ? -end : 0) &&
         (element.bits > 1 || number == floor(number));
}

static bool scalarsFit(MlirOperation op, MlirType tensor, int domain) {
  enum { MOST_MARKED = 8, ALPHA = 2 };
  intptr_t count = mlirOperationGetNumOperands(op);
  for (intptr_t i = 0; i < count && i < MOST_MARKED; ++i)
    if (domain & FIRST_ELEMENT << i && !scalarFits(mlirOperationGetOperand(op, i), tensor, domain))
      return false;
  double alpha;
  return !(domain & HAS_ALPHA) || !isHalf(elementOf(tensor)) ||
         (count > ALPHA && torchReadNumber(mlirOperationGetOperand(op, ALPHA), &alpha) &&
          alpha == 1);
}

/// PyTorch adds in a cascade, whose error hardly grows with the number of terms.
static bool hasTooManyTerms(const MlirType *tensors) {
  enum { MOST_F32_TERMS = 1 << 16 };
  Element sum = elementOf(arrlast(tensors));
  return sum.kind == ELEMENT_FLOAT && sum.bits < 64 &&
         typeElementCount(tensors[0]) / typeElementCount(arrlast(tensors)) > MOST_F32_TERMS;
}

/// The lowering crashes where it must promote an operand to an 8-bit integer.
static bool promotesToBytes(const MlirType *tensors) {
  Element result = elementOf(arrlast(tensors));
  for (ptrdiff_t i = 0; result.kind == ELEMENT_INTEGER && result.bits == 8 && i < arrlen(tensors);
       ++i)
    if (!mlirTypeEqual(elementTypeOf(tensors[i]), elementTypeOf(arrlast(tensors))))
      return true;
  return false;
}

static bool mayPromote(int domain) { return domain & PROMOTES || !(domain & (MOVES | CONVERTS)); }

Reason torchReasonNotToRun(MlirOperation op) {
  MlirType *tensors = listTensors(op);
  Reason reason = tensors && mayPromote(opRowOf(op)->parameter) && promotesToBytes(tensors)
                      ? REASON_FAULTY_CONVERSION
                      : REASON_NONE;
  for (ptrdiff_t i = 0; i < arrlen(tensors); ++i)
    if (typeHasStaticShape(tensors[i]) && !typeElementCount(tensors[i]))
      reason = REASON_UNSUPPORTED_TYPE;
  arrfree(tensors);
  return reason;
}

static Reason checkTensors(MlirOperation op, const MlirType *tensors, int domain) {
  ptrdiff_t count = arrlen(tensors);
  for (ptrdiff_t i = 0; i < count; ++i) {
    if (!typeHasStaticShape(tensors[i]) || !typeElementCount(tensors[i]))
      return REASON_UNSUPPORTED_TYPE;
    // A comparison's result says nothing of the types that it takes.
    bool isAnswer =
        i && i == count - 1 && elementOf(tensors[i]).bits == 1 && elementOf(tensors[0]).bits != 1;
    bool meetsScalars = !(domain & MOVES) || i == count - 1;
    if (!isAnswer && (!takesType(tensors, tensors[i], domain) ||
                      (meetsScalars && !scalarsFit(op, tensors[i], domain))))
      return REASON_FAULTY_CONVERSION;
  }
  bool isFaulty = count && ((domain & SUMS && hasTooManyTerms(tensors)) ||
                            (mayPromote(domain) && promotesToBytes(tensors)));
  return isFaulty ? REASON_FAULTY_CONVERSION : REASON_NONE;
}

/// A torch.operator is not torch-mlir's own, so only its user knows what its lowering must give.
static Reason checkForm(MlirOperation op, bool isNested) {
  if (opIs(op, "torch.operator") && !mlirOperationGetNumRegions(op))
    return REASON_NONE;
  int domain = opRowOf(op)->parameter;
  if (isNested || !(domain & CHECKED))
    return REASON_UNSUPPORTED_OP;
  MlirType *tensors = listTensors(op);
  Reason reason = checkTensors(op, tensors, domain);
  arrfree(tensors);
  return reason;
}

static bool requireFloats(Call *call, Value *value, Element type, int outcomes) {
  if (type.kind != ELEMENT_FLOAT)
    return true;
  Scan scan;
  Builder *builder = scanBegin(&scan, call->engine, &value, 1);
  return nestRequire(&scan.nest,
                     emitMagnitudeTest(builder, scan.elements[0], type, outcomes, INFINITY),
                     REASON_FAULTY_CONVERSION);
}

static bool requireNoNegativeZero(Call *call, Value *value, Element type) {
  if (type.kind != ELEMENT_FLOAT)
    return true;
  Scan scan;
  Builder *builder = scanBegin(&scan, call->engine, &value, 1);
  uint64_t sign = (uint64_t)1 << (type.bits - 1);
  return nestRequire(&scan.nest, emitDiffers(builder, scan.elements[0], sign),
                     REASON_FAULTY_CONVERSION);
}

/// The lowering computes with these integers as floats.
static bool requireSmallIntegers(Call *call, Value *value, Element type) {
  enum { EXACT_IN_F32 = 1 << 23 };
  int64_t magnitude;
  return type.kind != ELEMENT_INTEGER || type.bits <= 16 ||
         (scanDistance(call->engine, value, type, 0, &magnitude) &&
          (magnitude <= EXACT_IN_F32 || engineFail(call->engine, REASON_FAULTY_CONVERSION)));
}

/// PyTorch rounds the scalar to f32, and the lowering compares in f64. That matters only for an
/// element that is the rounded scalar, or an integer that f32 cannot hold.
static bool requireNoTie(Call *call, Element type) {
  double number;
  if (call->numOperands < 2)
    return true;
  MlirType other = builtinTypeOf(operandType(call->op, 1));
  if (type.kind == ELEMENT_INTEGER && elementOf(other).kind != ELEMENT_INTEGER)
    return requireSmallIntegers(call, call->operands[0], type);
  if (type.bits == 64 || mlirTypeIsAShaped(other))
    return true;
  if (!torchReadNumber(mlirOperationGetOperand(call->op, 1), &number))
    return engineFail(call->engine, REASON_FAULTY_CONVERSION);
  if (type.kind != ELEMENT_FLOAT || (double)(float)number == number)
    return true;
  Scan scan;
  Builder *builder = scanBegin(&scan, call->engine, call->operands, 1);
  Register differs =
      emitFloatTest(builder, scan.elements[0], type, LESS | GREATER | UNORDERED, (float)number);
  return nestRequire(&scan.nest, differs, REASON_FAULTY_CONVERSION);
}

static bool checkElements(Call *call) {
  int domain = call->row->parameter;
  // An integer goes through f32 to a narrower float, and PyTorch's versions differ on f8's
  // overflow.
  Element result = elementOf(builtinTypeOf(resultType(call->op, 0)));
  if (domain & CHECKED && !(domain & MOVES) && isHalf(result))
    domain |= SMALL_INTEGERS | (result.bits < 16 ? FINITE_RESULT : 0);
  for (int i = 0; i < call->numOperands; ++i) {
    if (operandIsUnread(call->op, i))
      continue;
    Element type = elementOf(builtinTypeOf(operandType(call->op, i)));
    Value *value = call->operands[i];
    if ((domain & (NO_NAN | FINITE) &&
         !requireFloats(call, value, type, domain & FINITE ? LESS : LESS | EQUAL)) ||
        (domain & NO_NEGATIVE_ZERO && !requireNoNegativeZero(call, value, type)) ||
        (domain & SMALL_INTEGERS && !requireSmallIntegers(call, value, type)) ||
        (domain & COMPARES && !i && type.kind != ELEMENT_NONE && !requireNoTie(call, type)))
      return false;
  }
  for (int i = 0; domain & FINITE_RESULT && i < call->numResults; ++i)
    if (!requireFloats(call, call->results[i], elementOf(builtinTypeOf(resultType(call->op, i))),
                       LESS))
      return false;
  return true;
}

const Lowering torchLowering = {AS_DECLARED, .checkForm = checkForm, .checkResults = checkElements};

/// Whether operand 1 is a list of constants from `least` to `most`.
static bool listsNumbersWithin(MlirOperation op, double least, double most) {
  MlirOperation list = mlirOperationGetNumOperands(op) > 1
                           ? definingOp(mlirOperationGetOperand(op, 1))
                           : (MlirOperation){NULL};
  bool does = opIs(list, "torch.prim.ListConstruct");
  double number;
  for (intptr_t i = 0; does && i < mlirOperationGetNumOperands(list); ++i)
    does = torchReadNumber(mlirOperationGetOperand(list, i), &number) && number >= least &&
           number <= most;
  return does;
}

/// The lowering does not crop for a negative amount.
static Reason checkPad(MlirOperation op, bool isNested) {
  return listsNumbersWithin(op, 0, INFINITY) ? checkForm(op, isNested) : REASON_FAULTY_CONVERSION;
}

/// The lowering does not wrap a shift that passes the extent. The least extent above 1 is taken.
static Reason checkRoll(MlirOperation op, bool isNested) {
  const int64_t *extents;
  double most = INFINITY;
  for (intptr_t d = bridgeTypeGetShape(builtinTypeOf(resultType(op, 0)), &extents) - 1; d >= 0; --d)
    most = extents[d] > 1 ? fmin(most, (double)extents[d]) : most;
  return listsNumbersWithin(op, -most, most) ? checkForm(op, isNested) : REASON_FAULTY_CONVERSION;
}

/// The lowering of the approximation by tanh has a constant with too few digits.
static Reason checkGelu(MlirOperation op, bool isNested) {
  MlirOperation mode = mlirOperationGetNumOperands(op) > 1
                           ? definingOp(mlirOperationGetOperand(op, 1))
                           : (MlirOperation){NULL};
  MlirAttribute name = opIsConstant(mode) ? opConstantValue(mode) : mlirAttributeGetNull();
  bool isExact =
      name.ptr && mlirAttributeIsAString(name) && refEquals(mlirStringAttrGetValue(name), "none");
  return isExact ? checkForm(op, isNested) : REASON_FAULTY_CONVERSION;
}

const Lowering torchPadLowering = {AS_DECLARED, .checkForm = checkPad};
const Lowering torchRollLowering = {AS_DECLARED, .checkForm = checkRoll};
const Lowering torchGeluLowering = {AS_DECLARED, .checkForm = checkGelu};
