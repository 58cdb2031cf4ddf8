// Gives a stored tensor's data in the host layout, once it is known to fit the model's type.

#include "capi/core/ir.h"
#include "capi/core/narrow.h"
#include "capi/core/tensor.h"
#include "capi/parameters/store_state.h"

enum { MAX_COPIES_ON_HEAP = 128 << 20, MIN_COPY_ON_DISK = 1 << 16 };

/// A copy lasts as long as the store, and a checkpoint may be larger than memory. So once the
/// copies exceed a limit, further ones are backed by temporary files.
static Buffer *allocateCopy(Store *store, const StoredTensor *parameter) {
  size_t size = (size_t)tensorByteSize(&parameter->tensor);
  store->copiedBytes += size;
  bool maySpill = *parameter->origin && size >= MIN_COPY_ON_DISK;
  Buffer *copy = maySpill && store->copiedBytes <= MAX_COPIES_ON_HEAP
                     ? bufferAllocateFor(size, MEMORY_OPTIONAL)
                     : NULL;
  if (!copy && maySpill) {
    const char *folder = getenv("TMPDIR");
    copy = bufferAllocateOnDisk(size, folder && *folder ? folder : "/var/tmp");
  }
  return copy ? copy : bufferAllocate(size);
}

/// The parameter's own buffer if it has the host layout, or a copy. Null without memory.
static Buffer *toHostLayout(Store *store, const StoredTensor *parameter) {
  const PrerunTensor *tensor = &parameter->tensor;
  Element element = dataTypeElement(tensor->dataType);
  size_t count = (size_t)prerunTensorGetNumElements(tensor);
  if (!parameter->isPacked && prerunTensorIsContiguous(tensor) &&
      !hasStrayBits(tensor->data, count, element))
    return bufferRetain(parameter->owner);
  Buffer *copy = allocateCopy(store, parameter);
  if (!copy)
    return NULL;
  // The store keeps it for later readers.
  copy->isWritable = false;
  if (parameter->isPacked) {
    unpackBits(copy->data, tensor->data, count, element.bits);
  } else {
    tensorGather(tensor, 0, (int64_t)count, copy->data);
    clearStrayBits(copy->data, count, element);
  }
  return copy;
}

static char *describeExcessRank(const StoredTensor *parameter) {
  return formatText("'%s'%s has a rank above the limit of %d", parameter->name, parameter->origin,
                    PRERUN_MAX_RANK);
}

/// Takes a message that starts with a parameter's name.
static Status failForParameter(MlirLocation location, char *message) {
  errorAt(location, "parameter %s", message);
  free(message);
  return STATUS_ERROR;
}

/// Null, after an error, unless the store has the parameter and a host tensor can hold it.
static StoredTensor *findUsable(Store *store, MlirStringRef name, MlirLocation location) {
  StoredTensor *parameter = storeFind(store, name);
  if (parameter && !parameter->exceedsMaxRank)
    return parameter;
  if (parameter)
    failForParameter(location, describeExcessRank(parameter));
  else
    errorAt(location, "parameter '%.*s' is not in %s", REF_ARGS(name),
            storeDescribeSources((PrerunParameterStore){store}));
  return NULL;
}

static Buffer *viewInHostLayout(Store *store, StoredTensor *parameter, MlirLocation location,
                                PrerunTensor *tensor) {
  pthread_mutex_lock(&store->mutex);
  if (!parameter->hostLayout)
    parameter->hostLayout = toHostLayout(store, parameter);
  Buffer *buffer = parameter->hostLayout;
  pthread_mutex_unlock(&store->mutex);
  const PrerunTensor *added = &parameter->tensor;
  if (buffer)
    *tensor = prerunTensorGet(added->dataType, added->rank, added->shape,
                              buffer == parameter->owner ? added->data : buffer->data);
  else
    errorAt(location, "parameter '%s'%s needs a copy, and there is no memory for it",
            parameter->name, parameter->origin);
  return buffer;
}

MlirStringRef storeFileBytes(PrerunParameterStore store, ptrdiff_t position) {
  StoredTensor *parameter = &holderOf(store.ptr)->parameters[position];
  PrerunTensor tensor = parameter->tensor;
  int64_t bits = prerunDataTypeGetBitWidth(tensor.dataType);
  if (parameter->isPacked && !parameter->exceedsMaxRank)
    return mlirStringRefCreate(tensor.data,
                               (size_t)(prerunTensorGetNumElements(&tensor) * bits / 8));
  if (parameter->exceedsMaxRank || (bits < 8 && tensor.dataType != PRERUN_BOOL) ||
      (!parameter->file &&
       !viewInHostLayout(holderOf(store.ptr), parameter, (MlirLocation){NULL}, &tensor)))
    return mlirStringRefCreate(NULL, 0);
  return mlirStringRefCreate(tensor.data, (size_t)tensorByteSize(&tensor));
}

const PrerunTensor *storeLayout(PrerunParameterStore store, MlirStringRef name,
                                MlirLocation location) {
  const StoredTensor *parameter = findUsable(store.ptr, name, location);
  return parameter ? &parameter->tensor : NULL;
}

Buffer *storeView(PrerunParameterStore store, MlirStringRef name, MlirLocation location,
                  PrerunTensor *tensor) {
  StoredTensor *parameter = findUsable(store.ptr, name, location);
  if (!parameter)
    return NULL;
  if (prerunDataTypeGetBitWidth(parameter->tensor.dataType) < 8)
    return viewInHostLayout(holderOf(store.ptr), parameter, location, tensor);
  *tensor = parameter->tensor;
  return parameter->owner;
}

bool prerunParameterStoreLookup(PrerunParameterStore store, MlirStringRef name,
                                PrerunTensor *tensor) {
  return storeView(store, name, (MlirLocation){NULL}, tensor) != NULL;
}

static bool elementTypeTakes(MlirType type, PrerunDataType data) {
  PrerunDataType wanted = prerunDataTypeFromType(type, (MlirLocation){NULL});
  if (wanted == PRERUN_INDEX && data == PRERUN_INT64)
    return true;
  bool takesEitherSign = mlirTypeIsAInteger(type) && mlirIntegerTypeIsSignless(type);
  return wanted == data || (takesEitherSign && dataTypeIsUnsigned(data) &&
                            prerunDataTypeGetBitWidth(data) == mlirIntegerTypeGetWidth(type));
}

static bool isConvertible(PrerunDataType type) {
  return type == PRERUN_FLOAT16 || type == PRERUN_BFLOAT16 || type == PRERUN_FLOAT32 ||
         type == PRERUN_FLOAT64;
}

static Fit fitOf(const StoredTensor *parameter, MlirType type) {
  PrerunDataType stored = parameter->tensor.dataType;
  if (parameter->exceedsMaxRank || !typeTakesShape(type, &parameter->tensor))
    return FIT_NONE;
  if (elementTypeTakes(storedTypeOf(type), stored))
    return FIT_EXACT;
  Element wanted = elementOf(type);
  return wanted.kind == ELEMENT_FLOAT && isConvertible(wanted.storage) && isConvertible(stored)
             ? FIT_CONVERTED
             : FIT_NONE;
}

Fit storeFit(PrerunParameterStore store, ptrdiff_t position, MlirType type) {
  return fitOf(&holderOf(store.ptr)->parameters[position], type);
}

static char *describeMismatch(const StoredTensor *parameter, MlirType type) {
  if (parameter->exceedsMaxRank)
    return describeExcessRank(parameter);
  char *actual = tensorToText(&parameter->tensor), *wanted = typeToText(type);
  char *message = formatText("'%s'%s is %s, but the model expects %s", parameter->name,
                             parameter->origin, actual, wanted);
  free(wanted);
  free(actual);
  return message;
}

char *storeDescribeMismatch(PrerunParameterStore store, ptrdiff_t position, MlirType type) {
  return describeMismatch(&holderOf(store.ptr)->parameters[position], type);
}

Status storeFetch(PrerunParameterStore store, MlirStringRef name, MlirType type,
                  MlirLocation location, PrerunTensor *tensor, Buffer **owner) {
  StoredTensor *parameter = findUsable(store.ptr, name, location);
  if (!parameter)
    return STATUS_ERROR;
  Store *holder = holderOf(store.ptr);
  Fit fit = fitOf(parameter, type);
  if (fit == FIT_NONE || (fit == FIT_CONVERTED && holder == store.ptr))
    return failForParameter(location, describeMismatch(parameter, type));
  *owner = viewInHostLayout(holder, parameter, location, tensor);
  if (fit == FIT_EXACT)
    tensor->dataType = elementOf(type).storage;
  return *owner ? STATUS_OK : STATUS_ERROR;
}
