// Ops that have a descriptor: those of `ts`, and those that an embedder has taught Prerun.

#include "capi/core/narrow.h"
#include "capi/core/op_descriptor.h"
#include "passes/ops/interpreter/rule.h"

typedef struct {
  /// The operands, then the results.
  PrerunArgument *arguments;
  Buffer **buffers;
} HostArguments;

static bool passOperand(Call *call, int i, HostArguments *host) {
  PrerunArgument *argument = &host->arguments[i];
  Value *value = call->operands[i];
  argument->type = operandType(call->op, i);
  bool readsOnlyShape = descriptorReadsOnlyShape(call->row->descriptor, call->op, i);
  if (!value)
    return readsOnlyShape || engineFail(call->engine, REASON_UNINITIALISED);
  argument->attribute = value->attribute;
  if (!value->size)
    return true;
  if (mlirTypeIsATensor(argument->type))
    argument->type = mlirRankedTensorTypeGet(value->shape.rank, value->shape.extents,
                                             elementTypeOf(argument->type), mlirAttributeGetNull());
  if (!readsOnlyShape && valueRequireInitialised(call->engine, value))
    host->buffers[i] = valueCopyToBuffer(call->engine, value);
  if (!readsOnlyShape && !host->buffers[i])
    return false;
  argument->tensor =
      prerunTensorGet(elementOf(argument->type).storage, value->shape.rank, value->shape.extents,
                      readsOnlyShape ? NULL : host->buffers[i]->data);
  return true;
}

static bool allocateOutput(Engine *engine, PrerunArgument *output, Buffer **buffer) {
  Element element = elementOf(output->type);
  if (element.kind == ELEMENT_NONE)
    return true;
  Shape shape;
  if (!shapeOfType(engine, output->type, &shape) || !shapeIsValid(engine, &shape) ||
      !engineCharge(engine, shapeElements(&shape), WEIGHT_LANE))
    return false;
  *buffer = engineAllocate(engine, shapeElements(&shape) * element.size);
  if (!*buffer)
    return false;
  memset((*buffer)->data, 0, (*buffer)->size);
  output->tensor = prerunTensorGet(element.storage, shape.rank, shape.extents, (*buffer)->data);
  return true;
}

static bool callKernel(Call *call, HostArguments *host) {
  const PrerunOpDescriptor *descriptor = call->row->descriptor;
  const PrerunOpRunTimeInfo *runTime = &descriptor->runTime;
  PrerunArgument *outputs = host->arguments + call->numOperands;
  Buffer **buffers = host->buffers + call->numOperands;
  for (int i = 0; i < call->numOperands; ++i)
    if (!passOperand(call, i, host))
      return false;
  bool isStatic = true;
  for (int i = 0; i < call->numResults; ++i)
    isStatic &= typeHasStaticShape(outputs[i].type = resultType(call->op, i));
  if (!isStatic &&
      (!runTime->shapeFunction ||
       failed(descriptorCall(descriptor, runTime->shapeFunction, runTime->shapeParameters, call->op,
                             host->arguments, outputs))))
    return engineFail(call->engine, REASON_KERNEL_FAILED);
  for (int i = 0; i < call->numResults; ++i)
    if (!allocateOutput(call->engine, &outputs[i], &buffers[i]))
      return false;
  if (failed(descriptorCall(descriptor, runTime->kernel, runTime->kernelParameters, call->op,
                            host->arguments, outputs)))
    return engineFail(call->engine, REASON_KERNEL_FAILED);

  for (int i = 0; i < call->numResults; ++i) {
    if (!buffers[i] && mlirAttributeIsNull(outputs[i].attribute))
      return engineFail(call->engine, REASON_KERNEL_FAILED);
    if (buffers[i])
      clearStrayBits(buffers[i]->data, (size_t)prerunTensorGetNumElements(&outputs[i].tensor),
                     elementOf(outputs[i].type));
    call->results[i] = buffers[i] ? valueOfTensor(&outputs[i].tensor, buffers[i])
                                  : valueOfAttribute(outputs[i].attribute);
  }
  return true;
}

bool runDescribed(Call *call) {
  size_t count = (size_t)call->numOperands + (size_t)call->numResults;
  HostArguments host = {allocate(count, sizeof(PrerunArgument)), allocate(count, sizeof(Buffer *))};
  bool succeeded = callKernel(call, &host);
  for (size_t i = 0; i < count; ++i)
    bufferRelease(host.buffers[i]);
  free(host.buffers);
  free(host.arguments);
  return succeeded;
}
