// Evaluates the torch ops that need no lowering, or whose lowering Prerun cannot run.

#include "passes/ops/interpreter/scan.h"
#include "passes/ops/literal.h"
#include "passes/ops/torch/torch.h"

/// Nothing has verified an op in generic form.
bool runTorchCast(Call *call) {
  if (call->numOperands != 1 || call->numResults != 1)
    return engineFail(call->engine, REASON_UNSUPPORTED_OP);
  MlirType from = builtinTypeOf(operandType(call->op, 0));
  MlirType to = builtinTypeOf(resultType(call->op, 0));
  if (elementOf(from).kind == ELEMENT_NONE || mlirTypeIsAShaped(from) != mlirTypeIsAShaped(to) ||
      !mlirTypeEqual(signlessType(elementTypeOf(from)), signlessType(elementTypeOf(to))))
    return engineFail(call->engine, REASON_UNSUPPORTED_TYPE);
  return setResult(call, valueRetain(call->operands[0]));
}

/// A result that is not bound has a placeholder of its static shape, which is uninitialised.
bool runTorchEmpty(Call *call) {
  return (call->numResults == 1 &&
          setResult(call, takeValue(call->evaluator, mlirOperationGetResult(call->op, 0)))) ||
         engineFail(call->engine, REASON_UNINITIALISED);
}

static bool isNumber(MlirValue value, int64_t expected) {
  double number;
  return torchReadNumber(value, &number) && number == (double)expected;
}

static bool listsShape(MlirValue sizes, intptr_t rank, const int64_t *extents) {
  MlirOperation list = definingOp(sizes);
  bool does = opIs(list, "torch.prim.ListConstruct") && mlirOperationGetNumOperands(list) == rank;
  for (intptr_t d = 0; does && d < rank; ++d)
    does = extents[d] >= 0 && isNumber(mlirOperationGetOperand(list, d), extents[d]);
  return does;
}

/// The operands of an assertion of metadata.
enum { TENSOR, SIZES, STRIDES, DTYPE };

/// A tensor of the dialect has no strides, device or layout to check.
static bool metadataHolds(MlirOperation op, intptr_t rank, const int64_t *extents) {
  MlirValue sizes = mlirOperationGetOperand(op, SIZES), dtype = mlirOperationGetOperand(op, DTYPE);
  MlirType element = elementTypeOf(builtinTypeOf(operandType(op, TENSOR)));
  return (torchIsNone(sizes) || listsShape(sizes, rank, extents)) &&
         (torchIsNone(dtype) || isNumber(dtype, torchScalarTypeOf(element)));
}

/// torch.export puts one before each conversion. If it stayed, the weight would be stored in both
/// types.
bool runTorchMetadataAssertion(Call *call) {
  if (call->numOperands <= DTYPE || call->numResults || !call->operands[TENSOR])
    return engineFail(call->engine, REASON_UNSUPPORTED_OP);
  const Shape *shape = &call->operands[TENSOR]->shape;
  return metadataHolds(call->op, shape->rank, shape->extents) ||
         engineFail(call->engine, REASON_ASSERTION);
}

bool torchMetadataMayDiffer(MlirOperation op) {
  if (mlirOperationGetNumOperands(op) <= DTYPE)
    return true;
  MlirType tensor = builtinTypeOf(operandType(op, TENSOR));
  if (!mlirTypeIsARankedTensor(tensor))
    return true;
  const int64_t *extents;
  intptr_t rank = bridgeTypeGetShape(tensor, &extents);
  return !metadataHolds(op, rank, extents);
}

/// `sums` has the terms as 64-bit integers or as doubles. `stride` is that of the summed dimension.
static void accumulate(void *sums, bool isFloat, int64_t count, int64_t extent, int64_t stride) {
  uint64_t *integers = sums;
  double *floats = sums;
  for (int64_t start = 0; start < count; start += extent * stride)
    for (int64_t i = start; i < start + extent * stride; ++i)
      // A sum starts from +0, so a first term of -0 gives +0.
      if (isFloat)
        floats[i] += i < start + stride ? 0.0 : floats[i - stride];
      else if (i >= start + stride)
        integers[i] += integers[i - stride];
}

/// A tensor of the same shape, with the elements converted between f32 and f64, or to 64 bits.
static Value *convertForSum(Call *call, Value *value, MlirType type, int size) {
  Scan scan;
  Builder *builder = scanBegin(&scan, call->engine, &value, 1);
  Register lane = scan.elements[0];
  if (value->size == size)
    return nestFinishOne(&scan.nest, lane);
  if (elementOf(type).kind == ELEMENT_FLOAT)
    lane = emitConversion(builder, OP_FLOAT_TO_FLOAT, size, lane);
  else if (mlirIntegerTypeIsSigned(elementTypeOf(type)))
    lane = emitSigned64(builder, lane, elementOf(type));
  else
    lane = emitConversion(builder, OP_ZERO_EXTEND, size, lane);
  return nestFinishOne(&scan.nest, lane);
}

/// Attention masks and positions use it, and torch-mlir lowers it to an op of its own. PyTorch
/// keeps a running sum of f32 in f64.
bool runTorchCumulativeSum(Call *call) {
  enum { WIDE = 8 };
  double number;
  if (call->numOperands < 2 || call->numResults != 1 ||
      !torchReadNumber(mlirOperationGetOperand(call->op, 1), &number))
    return engineFail(call->engine, REASON_UNSUPPORTED_OP);
  MlirType from = builtinTypeOf(operandType(call->op, 0));
  Element term = elementOf(from), sum = elementOf(builtinTypeOf(resultType(call->op, 0)));
  bool isFloat = term.kind == ELEMENT_FLOAT;
  const Shape *shape = &call->operands[0]->shape;
  int64_t count = shapeElements(shape);
  if (!count || term.kind != sum.kind ||
      (isFloat ? term.bits != sum.bits || sum.bits < 32
               : sum.kind != ELEMENT_INTEGER || sum.bits != 64))
    return engineFail(call->engine, REASON_UNSUPPORTED_TYPE);
  if (!(number >= -shape->rank && number < shape->rank))
    return engineFail(call->engine, REASON_OUT_OF_RANGE);
  int d = ((int)number + shape->rank) % shape->rank;
  Value *wide = convertForSum(call, call->operands[0], from, WIDE);
  Buffer *sums = wide && engineCharge(call->engine, count, WEIGHT_LANE)
                     ? valueCopyToBuffer(call->engine, wide)
                     : NULL;
  valueRelease(wide);
  if (!sums)
    return false;
  accumulate(sums->data, isFloat, count, shape->extents[d],
             productOf(shape->extents + d + 1, shape->rank - d - 1));
  wide = valueOfMemory(shape, WIDE, sums, 0);
  bufferRelease(sums);
  setResult(call, convertForSum(call, wide, from, sum.size));
  valueRelease(wide);
  return call->results[0] != NULL;
}
