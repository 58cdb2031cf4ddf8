// The process-wide table of op descriptors, and how an op's operands line up with its descriptor.

#include "capi/core/op_descriptor.h"

#include "capi/core/attribute_data.h"
#include "capi/core/ir.h"
#include "capi/core/tensor.h"

#include <pthread.h>

static pthread_rwlock_t registryLock = PTHREAD_RWLOCK_INITIALIZER;
/// Sorted by name.
static const PrerunOpDescriptor **registry;

static int compareName(MlirStringRef name, const char *other) {
  size_t length = strlen(other);
  if (name.length != length)
    return name.length < length ? -1 : 1;
  return memcmp(name.data, other, length);
}

/// Where `name` is in the registry, or where it belongs.
static size_t findSlot(MlirStringRef name, bool *found) {
  size_t low = 0, high = arrlenu(registry);
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (compareName(name, registry[middle]->name) > 0)
      low = middle + 1;
    else
      high = middle;
  }
  *found = low < arrlenu(registry) && refEquals(name, registry[low]->name);
  return low;
}

static bool namesOnlyParts(const PrerunOpDescriptor *descriptor, const char *const *parameters) {
  for (; parameters && *parameters; ++parameters)
    if (prerunOpDescriptorFindInput(descriptor, ref(*parameters)) < 0 &&
        prerunOpDescriptorFindAttribute(descriptor, ref(*parameters)) < 0)
      return false;
  return true;
}

static bool isWellFormed(const PrerunOpDescriptor *descriptor) {
  for (intptr_t i = 1; i < descriptor->numInputs; ++i)
    if (descriptor->inputs[i - 1].optional && !descriptor->inputs[i].optional)
      return false;
  for (intptr_t i = 0; i < descriptor->numOutputs; ++i) {
    const PrerunOpOutputInfo *output = &descriptor->outputs[i];
    if ((i && output[-1].optional && !output->optional) ||
        (output->viewOf && prerunOpDescriptorFindInput(descriptor, ref(output->viewOf)) < 0))
      return false;
  }
  return descriptor->name && namesOnlyParts(descriptor, descriptor->runTime.shapeParameters) &&
         namesOnlyParts(descriptor, descriptor->runTime.kernelParameters);
}

MlirLogicalResult prerunOpDescriptorRegister(const PrerunOpDescriptor *descriptor) {
  if (!isWellFormed(descriptor))
    return mlirLogicalResultFailure();
  pthread_rwlock_wrlock(&registryLock);
  bool found;
  size_t slot = findSlot(ref(descriptor->name), &found);
  if (!found) {
    arrput(registry, NULL);
    memmove(&registry[slot + 1], &registry[slot],
            (arrlenu(registry) - 1 - slot) * sizeof(*registry));
    registry[slot] = descriptor;
  }
  bool isOwner = registry[slot] == descriptor;
  pthread_rwlock_unlock(&registryLock);
  return logicalResult(isOwner);
}

const PrerunOpDescriptor *prerunOpDescriptorLookup(MlirStringRef opName) {
  pthread_rwlock_rdlock(&registryLock);
  bool found;
  size_t slot = findSlot(opName, &found);
  const PrerunOpDescriptor *descriptor = found ? registry[slot] : NULL;
  pthread_rwlock_unlock(&registryLock);
  return descriptor;
}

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
  if (attributeReadData(attribute, (MlirLocation){NULL}, &read, &source) != DATA_READ)
    return NULL;
  Buffer *copy = bufferAllocate((size_t)tensorByteSize(&read));
  if (copy) {
    tensorGather(&read, 0, prerunTensorGetNumElements(&read), copy->data);
    *tensor = prerunTensorGet(read.dataType, read.rank, read.shape, copy->data);
  }
  bufferRelease(source);
  return copy;
}

bool descriptorCall(const PrerunOpDescriptor *descriptor, PrerunOpFunction function,
                    const char *const *parameters, MlirOperation op, const PrerunArgument *operands,
                    PrerunArgument *outputs) {
  PrerunArgument *arguments = NULL;
  Buffer **owners = NULL;
  for (; parameters && *parameters; ++parameters) {
    intptr_t input = prerunOpDescriptorFindInput(descriptor, ref(*parameters));
    intptr_t operand = input < 0 ? -1 : descriptorOperandOfInput(descriptor, op, input);
    PrerunArgument argument = {0};
    if (operand >= 0)
      argument = operands[operand];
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
  return succeeded;
}
