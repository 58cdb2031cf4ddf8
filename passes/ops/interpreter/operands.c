// Reads an op's operands, and the sizes and offsets that it gives as attributes or operands.

#include "passes/ops/interpreter/rule.h"

bool shapeOfType(Engine *engine, MlirType type, Shape *shape) {
  shape->rank = 0;
  if (!mlirTypeIsAShaped(type))
    return true;
  if (!mlirTypeIsARankedTensor(type))
    return engineFail(engine, REASON_UNSUPPORTED_TYPE);
  if (mlirShapedTypeGetRank(type) > PRERUN_MAX_RANK)
    return engineFail(engine, REASON_LIMIT);
  shape->rank = (int)mlirShapedTypeGetRank(type);
  for (int d = 0; d < shape->rank; ++d)
    shape->extents[d] = mlirShapedTypeGetDimSize(type, d);
  return true;
}

/// What is known of a value that is not bound: its shape, if that is static.
static Value *placeholderFor(Engine *engine, MlirType type) {
  Shape shape;
  Element element = elementOf(type);
  return element.kind != ELEMENT_NONE && shapeOfType(engine, type, &shape) &&
                 shapeIsValid(engine, &shape)
             ? valueUninitialised(&shape, element.size)
             : NULL;
}

Value *takeValue(Evaluator *evaluator, MlirValue key) {
  Value *bound = evaluatorLookup(evaluator, key);
  return bound ? valueRetain(bound)
               : placeholderFor(&evaluator->engine, builtinTypeOf(mlirValueGetType(key)));
}

bool takeOperands(Evaluator *evaluator, MlirOperation op, OperandUse use, Value **operands) {
  Engine *engine = &evaluator->engine;
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); ++i) {
    operands[i] = takeValue(evaluator, mlirOperationGetOperand(op, i));
    if (!operands[i] && use != READS_SHAPES)
      return engineFail(engine, REASON_UNINITIALISED);
    bool isRead = use == READS_ELEMENTS || !mlirTypeIsAShaped(builtinTypeOf(operandType(op, i)));
    if (operands[i] && isRead && use != READS_SHAPES &&
        !valueRequireInitialised(engine, operands[i]))
      return false;
  }
  return true;
}

void releaseValues(Value **values, intptr_t count) {
  for (intptr_t i = 0; i < count; ++i) {
    valueRelease(values[i]);
    values[i] = NULL;
  }
}

void freeValues(Value **values, intptr_t count) {
  releaseValues(values, count);
  free(values);
}

int64_t operandInteger(const Call *call, int i) {
  return valueInteger(call->operands[i], elementOf(operandType(call->op, i)).bits);
}

bool resultShape(Call *call, int firstSize, Shape *shape) {
  if (!shapeOfType(call->engine, resultType(call->op, 0), shape))
    return false;
  for (int d = 0; d < shape->rank; ++d)
    if (mlirShapedTypeIsDynamicSize(shape->extents[d]) && firstSize < call->numOperands)
      shape->extents[d] = operandInteger(call, firstSize++);
  return shapeIsValid(call->engine, shape);
}

int readMixedList(const Call *call, const char *attribute, int *next, int64_t *list) {
  MlirAttribute entries = opAttribute(call->op, attribute);
  intptr_t count = mlirAttributeIsNull(entries) ? 0 : mlirDenseArrayGetNumElements(entries);
  if (count > PRERUN_MAX_RANK) {
    engineFail(call->engine, REASON_LIMIT);
    return -1;
  }
  for (intptr_t i = 0; i < count; ++i) {
    list[i] = mlirDenseI64ArrayGetElement(entries, i);
    if (next && mlirShapedTypeIsDynamicSize(list[i]))
      list[i] = operandInteger(call, (*next)++);
  }
  return (int)count;
}

bool readSlice(Call *call, int first, Slice *slice) {
  *slice = (Slice){0};
  return readMixedList(call, "static_offsets", &first, slice->offsets) >= 0 &&
         (slice->shape.rank = readMixedList(call, "static_sizes", &first, slice->shape.extents)) >=
             0 &&
         readMixedList(call, "static_strides", &first, slice->steps) >= 0;
}

bool evaluateAffine(Evaluator *evaluator, MlirAffineExpr expression, const int64_t *inputs,
                    intptr_t numInputs, intptr_t numDimensions, int64_t *result) {
  Engine *engine = &evaluator->engine;
  Builder builder = {.engine = engine};
  Register *constants = allocate((size_t)numInputs, sizeof(Register));
  for (intptr_t i = 0; i < numInputs; ++i)
    constants[i] = emitConstant(&builder, sizeof(int64_t), (uint64_t)inputs[i]);
  *result = (int64_t)constantBits(&builder,
                                  emitAffineExpression(&builder, expression, evaluator->indexBits,
                                                       constants, constants + numDimensions));
  free(constants);
  programClear(&builder.program);
  return !builder.reason || engineFail(engine, builder.reason);
}

bool reshapeTo(Call *call, const Shape *shape) {
  if (!shapeIsValid(call->engine, shape))
    return false;
  if (shapeElements(shape) != shapeElements(&call->operands[0]->shape))
    return engineFail(call->engine, REASON_OUT_OF_RANGE);
  return setResult(call, valueReshape(call->operands[0], shape));
}
