// The process-wide table of op descriptors.

#include "capi/core/support.h"
#include "prerun-c/OpDescriptor.h"

#include <pthread.h>

static pthread_rwlock_t registryLock = PTHREAD_RWLOCK_INITIALIZER;
/// In the order of compareName.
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
  return succeedsIf(isOwner);
}

const PrerunOpDescriptor *prerunOpDescriptorLookup(MlirStringRef opName) {
  pthread_rwlock_rdlock(&registryLock);
  bool found;
  size_t slot = findSlot(opName, &found);
  const PrerunOpDescriptor *descriptor = found ? registry[slot] : NULL;
  pthread_rwlock_unlock(&registryLock);
  return descriptor;
}
