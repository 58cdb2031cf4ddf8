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

static bool isNumber(MlirValue value, int64_t expected) {
  double number;
  return torchReadNumber(value, &number) && number == (double)expected;
}

static bool listsShape(MlirValue sizes, const Shape *shape) {
  MlirOperation list = definingOp(sizes);
  bool does =
      opIs(list, "torch.prim.ListConstruct") && mlirOperationGetNumOperands(list) == shape->rank;
  for (int d = 0; does && d < shape->rank; ++d)
    does = isNumber(mlirOperationGetOperand(list, d), shape->extents[d]);
  return does;
}

/// torch.export puts one before each conversion. If it stayed, the weight would be stored in both
/// types. A tensor of the dialect has no strides, device or layout to check.
bool runTorchMetadataAssertion(Call *call) {
  enum { TENSOR, SIZES, STRIDES, DTYPE };
  if (call->numOperands <= DTYPE || call->numResults || !call->operands[TENSOR])
    return engineFail(call->engine, REASON_UNSUPPORTED_OP);
  MlirValue sizes = mlirOperationGetOperand(call->op, SIZES);
  MlirValue dtype = mlirOperationGetOperand(call->op, DTYPE);
  MlirType element = elementTypeOf(builtinTypeOf(operandType(call->op, TENSOR)));
  return ((torchIsNone(sizes) || listsShape(sizes, &call->operands[TENSOR]->shape)) &&
          (torchIsNone(dtype) || isNumber(dtype, torchScalarTypeOf(element)))) ||
         engineFail(call->engine, REASON_ASSERTION);
}
