// Two ops on shapes, which StableHLO's own lowering leaves to its shape refinement.

#include "passes/ops/stablehlo/stablehlo.h"

bool runStablehloDimensionSize(Call *call) {
  MlirAttribute given = opAttribute(call->op, "dimension");
  if (call->numOperands != 1 || call->numResults != 1 || !given.ptr ||
      !mlirAttributeIsAInteger(given) || elementOf(mlirAttributeGetType(given)).bits != 64 ||
      resultElement(call).storage != PRERUN_INT32)
    return engineFail(call->engine, REASON_UNSUPPORTED_OP);
  const Shape *shape = &call->operands[0]->shape;
  int64_t dimension = mlirIntegerAttrGetValueSInt(given);
  if (dimension < 0 || dimension >= shape->rank || shape->extents[dimension] > INT32_MAX)
    return engineFail(call->engine, REASON_OUT_OF_RANGE);
  return setResult(call, valueOfInteger(sizeof(int32_t), shape->extents[dimension]));
}

bool runStablehloDynamicReshape(Call *call) {
  if (call->numOperands != 2 || call->numResults != 1 || !call->operands[0]->size ||
      !mlirTypeEqual(elementTypeOf(operandType(call->op, 0)),
                     elementTypeOf(resultType(call->op, 0))) ||
      call->operands[1]->shape.rank != 1 || operandElement(call, 1).kind != ELEMENT_INTEGER)
    return engineFail(call->engine, REASON_UNSUPPORTED_OP);
  if (call->operands[1]->shape.extents[0] > PRERUN_MAX_RANK)
    return engineFail(call->engine, REASON_LIMIT);
  Shape shape = {.rank = (int)call->operands[1]->shape.extents[0]};
  for (int64_t d = 0; d < shape.rank; ++d) {
    Value *extent = valueElement(call->engine, call->operands[1], &d);
    if (!extent)
      return false;
    shape.extents[d] = valueInteger(extent, operandElement(call, 1).bits);
    valueRelease(extent);
  }
  return reshapeTo(call, &shape);
}
