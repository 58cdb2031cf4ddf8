#include "capi/core/op_descriptor.h"

#include "capi/core/attribute_data.h"
#include "capi/core/ir.h"
#include "capi/core/tensor.h"

/// Inputs, outputs and attributes all begin with their name.
static intptr_t findByName(const void *infos, intptr_t count, size_t size, MlirStringRef name) {
  for (intptr_t i = 0; i < count; ++i)
    if (refEquals(name, *(const char *const *)((const char *)infos + (size_t)i * size)))
      return i;
  return -1;
}

intptr_t prerunOpDescriptorFindInput(const PrerunOpDescriptor *descriptor, MlirStringRef name) {
  return findByName(descriptor->inputs, descriptor->numInputs, sizeof(PrerunOpInputInfo), name);
}

intptr_t prerunOpDescriptorFindOutput(const PrerunOpDescriptor *descriptor, MlirStringRef name) {
  return findByName(descriptor->outputs, descriptor->numOutputs, sizeof(PrerunOpOutputInfo), name);
}

intptr_t prerunOpDescriptorFindAttribute(const PrerunOpDescriptor *descriptor, MlirStringRef name) {
  return findByName(descriptor->attributes, descriptor->numAttributes,
                    sizeof(PrerunOpAttributeInfo), name);
}

MlirAttribute descriptorInputAttribute(const PrerunOpInputInfo *input, MlirOperation op) {
  return input->isMutableAttribute ? opAttribute(op, input->name) : mlirAttributeGetNull();
}

intptr_t descriptorOperandOfInput(const PrerunOpDescriptor *descriptor, MlirOperation op,
                                  intptr_t input) {
  if (!mlirAttributeIsNull(descriptorInputAttribute(&descriptor->inputs[input], op)))
    return -1;
  intptr_t operand = 0;
  for (intptr_t i = 0; i < input; ++i)
    operand += mlirAttributeIsNull(descriptorInputAttribute(&descriptor->inputs[i], op));
  return operand < mlirOperationGetNumOperands(op) ? operand : -1;
}

bool descriptorReadsOnlyShape(const PrerunOpDescriptor *descriptor, MlirOperation op,
                              intptr_t operand) {
  for (intptr_t i = 0; i < descriptor->numInputs; ++i)
    if (descriptor->inputs[i].noNeedBuffer &&
        descriptorOperandOfInput(descriptor, op, i) == operand)
      return true;
  return false;
}

Buffer *attributeReadRowMajor(MlirAttribute attribute, PrerunTensor *tensor) {
  PrerunTensor read;
  Buffer *source;
  if (failed(attributeReadData(attribute, (MlirLocation){NULL}, &read, &source)))
    return NULL;
  Buffer *copy = bufferAllocate((size_t)tensorByteSize(&read));
  if (copy) {
    tensorGather(&read, 0, prerunTensorGetNumElements(&read), copy->data);
    *tensor = prerunTensorGet(read.dataType, read.rank, read.shape, copy->data);
  }
  bufferRelease(source);
  return copy;
}

/// A shape is known even where no host tensor can hold the elements, as for i128.
static PrerunArgument withKnownShape(PrerunArgument argument) {
  MlirType type = argument.type;
  if (argument.tensor.dataType != PRERUN_UNDEFINED || !mlirTypeIsAShaped(type) ||
      !typeHasStaticShape(type) || mlirShapedTypeGetRank(type) > PRERUN_MAX_RANK)
    return argument;
  int64_t shape[PRERUN_MAX_RANK];
  int rank = (int)mlirShapedTypeGetRank(type);
  for (int d = 0; d < rank; ++d)
    shape[d] = mlirShapedTypeGetDimSize(type, d);
  argument.tensor = prerunTensorGet(PRERUN_UNDEFINED, rank, shape, NULL);
  return argument;
}

Status descriptorCall(const PrerunOpDescriptor *descriptor, PrerunOpFunction function,
                      const char *const *parameters, MlirOperation op,
                      const PrerunArgument *operands, PrerunArgument *outputs) {
  PrerunArgument *arguments = NULL;
  Buffer **owners = NULL;
  for (; parameters && *parameters; ++parameters) {
    intptr_t input = prerunOpDescriptorFindInput(descriptor, ref(*parameters));
    intptr_t operand = input < 0 ? -1 : descriptorOperandOfInput(descriptor, op, input);
    PrerunArgument argument = {0};
    if (operand >= 0)
      argument = withKnownShape(operands[operand]);
    else if (input >= 0)
      argument.attribute = descriptorInputAttribute(&descriptor->inputs[input], op);
    else
      argument.attribute = opAttribute(op, *parameters);
    if (operand < 0)
      arrput(owners, attributeReadRowMajor(argument.attribute, &argument.tensor));
    arrput(arguments, argument);
  }
  bool succeeded = mlirLogicalResultIsSuccess(function(op, arguments, outputs));
  for (size_t i = 0; i < arrlenu(owners); ++i)
    bufferRelease(owners[i]);
  arrfree(owners);
  arrfree(arguments);
  return succeeded ? STATUS_OK : staysFor(REASON_KERNEL_FAILED);
}
