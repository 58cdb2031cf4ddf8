#include "passes/ops/stablehlo/elements.h"

#include "passes/ops/interpreter/control_flow.h"

bool elementsBegin(Elements *elements, Call *call) {
  size_t count = (size_t)call->numOperands;
  *elements = (Elements){call, allocate(count, sizeof(Buffer *)),
                         allocate(2 * count, sizeof(Value *)), allocate(count, sizeof(Value *))};
  for (int i = 0; i < call->numOperands; ++i) {
    if (!mlirTypeIsARankedTensor(operandType(call->op, i)) || !call->operands[i]->size)
      return engineFail(call->engine, REASON_UNSUPPORTED_TYPE);
    if (!engineCharge(call->engine, shapeElements(&call->operands[i]->shape), WEIGHT_SCALAR) ||
        !(elements->data[i] = valueCopyToBuffer(call->engine, call->operands[i])))
      return false;
  }
  return true;
}

bool elementsEnd(Elements *elements, bool succeeded) {
  Call *call = elements->call;
  for (int i = 0; i < call->numOperands; ++i) {
    const Value *own = call->operands[i];
    if (succeeded && i < call->numResults)
      call->results[i] = valueOfMemory(&own->shape, own->size, elements->data[i], 0);
    bufferRelease(elements->data[i]);
  }
  free(elements->data);
  freeValues(elements->arguments, 2L * call->numOperands);
  freeValues(elements->results, call->numOperands);
  return succeeded;
}

char *elementAt(const Elements *elements, int operand, int64_t position) {
  return elements->data[operand]->data + position * elements->call->operands[operand]->size;
}

Value *scalarAt(const Elements *elements, int operand, int64_t position) {
  int size = elements->call->operands[operand]->size;
  Lane lane = {0};
  memcpy(lane.bytes, elementAt(elements, operand, position), (size_t)size);
  return valueOfSplat(&(Shape){0}, size, lane);
}

bool runOnScalars(Elements *elements, intptr_t r) {
  Call *call = elements->call;
  releaseValues(elements->results, call->numOperands);
  ++call->evaluator->repeats;
  bool succeeded =
      runRegion(call->evaluator, regionOf(call, r), elements->arguments, elements->results);
  --call->evaluator->repeats;
  releaseValues(elements->arguments, 2L * call->numOperands);
  return succeeded;
}

MlirType scalarTypeOf(MlirType element) {
  return mlirRankedTensorTypeGet(0, NULL, element, mlirAttributeGetNull());
}

bool keepsFirstOperands(const Call *call) {
  bool keeps = call->numResults > 0 && call->numResults <= call->numOperands;
  for (int i = 0; keeps && i < call->numResults; ++i)
    keeps = mlirTypeEqual(operandType(call->op, i), resultType(call->op, i)) &&
            shapesAreEqual(&call->operands[i]->shape, &call->operands[0]->shape);
  return keeps;
}

bool isSet(const Call *call, const char *name) {
  MlirAttribute flag = opAttribute(call->op, name);
  return flag.ptr && mlirAttributeIsABool(flag) && mlirBoolAttrGetValue(flag);
}
