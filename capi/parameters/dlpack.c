#include "capi/parameters/dlpack.h"

#include "capi/core/narrow.h"
#include "capi/core/tensor.h"
#include "capi/parameters/store.h"

enum { VERSION_MAJOR = 1, VERSION_MINOR = 1 };

static bool isHostMemory(DLDevice device) {
  return device.device_type == kDLCPU || device.device_type == kDLCUDAHost ||
         device.device_type == kDLROCMHost;
}

/// For a packed type, `tensor` counts elements, and its data stays packed or padded.
static Status describe(const DLTensor *dlpack, bool isPadded, MlirLocation location,
                       PrerunTensor *tensor) {
  DLDataType dtype = dlpack->dtype;
  PrerunDataType type = dataTypeFromDLPack(dtype.code, dtype.bits);
  if (!isHostMemory(dlpack->device))
    return errorAt(location, "a DLPack tensor on device type %d is not in host memory",
                   (int)dlpack->device.device_type);
  // PyTorch gives a byte of 4-bit floats as one element with two lanes.
  bool isPairs = dtype.bits == 4 && dtype.lanes == 2 && dlpack->ndim > 0 && !isPadded;
  if (type == PRERUN_UNDEFINED || (dtype.lanes != 1 && !isPairs))
    return errorAt(location, "DLPack type {code %d, %d bits, %d lanes} has no Prerun data type",
                   dtype.code, dtype.bits, dtype.lanes);
  TRY(checkShape(dlpack->ndim, dlpack->shape, location));

  char *data = dlpack->data ? (char *)dlpack->data + dlpack->byte_offset : NULL;
  *tensor = prerunTensorGet(type, dlpack->ndim, dlpack->shape, data);
  for (int d = 0; dlpack->strides && d < tensor->rank; ++d)
    tensor->strides[d] = dlpack->strides[d];
  if (dataTypePacks(type) && !isPadded && !prerunTensorIsContiguous(tensor))
    return errorAt(location, "a DLPack tensor of %d-bit elements must be row-major", dtype.bits);
  if (isPairs) {
    tensor->shape[tensor->rank - 1] = saturatingMultiply(tensor->shape[tensor->rank - 1], 2);
    *tensor = prerunTensorGet(type, tensor->rank, tensor->shape, data);
  }
  return tensorCheck(tensor, location);
}

static Status checkUnpacked(PrerunDataType type, MlirLocation location) {
  if (!dataTypePacks(type))
    return STATUS_OK;
  return errorAt(location, "DLPack packs %.*s, so it has no view as a host tensor",
                 REF_ARGS(prerunDataTypeGetName(type)));
}

MlirLogicalResult prerunTensorFromDLPack(const DLTensor *dlpack, MlirLocation location,
                                         PrerunTensor *tensor) {
  if (failed(describe(dlpack, false, location, tensor)))
    return mlirLogicalResultFailure();
  return logicalResult(checkUnpacked(tensor->dataType, location));
}

static DLTensor viewOf(PrerunTensor *tensor) {
  unsigned bits = dataTypeBitsInFile(tensor->dataType);
  return (DLTensor){.data = tensor->data,
                    .device = {kDLCPU, 0},
                    .ndim = tensor->rank,
                    .dtype = {dataTypeDLPackCode(tensor->dataType), (uint8_t)bits, 1},
                    .shape = tensor->shape,
                    .strides = tensor->strides};
}

MlirLogicalResult prerunTensorToDLPack(PrerunTensor *tensor, MlirLocation location,
                                       DLTensor *dlpack) {
  if (failed(tensorCheck(tensor, location)) || failed(checkUnpacked(tensor->dataType, location)))
    return mlirLogicalResultFailure();
  *dlpack = viewOf(tensor);
  return mlirLogicalResultSuccess();
}

static void callDeleter(void *userData) {
  DLManagedTensor *dlpack = userData;
  if (dlpack->deleter)
    dlpack->deleter(dlpack);
}

MlirLogicalResult prerunParameterStoreAddDLPack(PrerunParameterStore store, MlirStringRef name,
                                                DLManagedTensor *dlpack, MlirLocation location) {
  PrerunTensor tensor = {0};
  if (failed(describe(&dlpack->dl_tensor, false, location, &tensor)))
    return mlirLogicalResultFailure();
  return logicalResult(storeAdd(store, name, &tensor, dataTypePacks(tensor.dataType), callDeleter,
                                dlpack, location));
}

static void callVersionedDeleter(void *userData) {
  DLManagedTensorVersioned *dlpack = userData;
  if (dlpack->deleter)
    dlpack->deleter(dlpack);
}

MlirLogicalResult prerunParameterStoreAddDLPackVersioned(PrerunParameterStore store,
                                                         MlirStringRef name,
                                                         DLManagedTensorVersioned *dlpack,
                                                         MlirLocation location) {
  if (dlpack->version.major != VERSION_MAJOR)
    return logicalResult(errorAt(location, "a tensor is of DLPack %u.%u, and Prerun reads %d.x",
                                 dlpack->version.major, dlpack->version.minor, VERSION_MAJOR));
  bool isPadded = dlpack->flags & DLPACK_FLAG_BITMASK_IS_SUBBYTE_TYPE_PADDED;
  PrerunTensor tensor = {0};
  if (failed(describe(&dlpack->dl_tensor, isPadded, location, &tensor)))
    return mlirLogicalResultFailure();
  return logicalResult(storeAdd(store, name, &tensor, dataTypePacks(tensor.dataType) && !isPadded,
                                callVersionedDeleter, dlpack, location));
}

typedef struct {
  union {
    DLManagedTensor legacy;
    DLManagedTensorVersioned versioned;
  };
  PrerunTensor tensor;
  Buffer *owner;
} DLPackExport;

static void deleteExport(DLPackExport *export) {
  bufferRelease(export->owner);
  free(export);
}
static void deleteLegacy(DLManagedTensor *dlpack) { deleteExport(dlpack->manager_ctx); }
static void deleteVersioned(DLManagedTensorVersioned *dlpack) { deleteExport(dlpack->manager_ctx); }

static Buffer *packCopy(const PrerunTensor *tensor) {
  enum { CHUNK = 4096 };
  int64_t count = prerunTensorGetNumElements(tensor);
  unsigned bits = prerunDataTypeGetBitWidth(tensor->dataType);
  Buffer *packed = bufferAllocate((size_t)divideRoundingUp(count, 8) * bits);
  for (int64_t first = 0; packed && first < count; first += CHUNK) {
    char elements[CHUNK];
    int64_t run = minInt(CHUNK, count - first);
    tensorGather(tensor, first, run, elements);
    clearStrayBits(elements, (size_t)run, dataTypeElement(tensor->dataType));
    packBits(packed->data + first / 8 * bits, elements, (size_t)run, bits);
  }
  return packed;
}

static Buffer *rowMajorCopy(const PrerunTensor *tensor) {
  if (dataTypePacks(tensor->dataType))
    return packCopy(tensor);
  Buffer *copy = bufferAllocate((size_t)tensorByteSize(tensor));
  if (copy)
    tensorGather(tensor, 0, prerunTensorGetNumElements(tensor), copy->data);
  return copy;
}

/// Copies the data if `owner` is null.
static DLPackExport *createExport(PrerunTensor tensor, Buffer *owner, MlirLocation location) {
  Buffer *memory = owner ? bufferRetain(owner) : rowMajorCopy(&tensor);
  if (!memory) {
    errorAt(location, "there is no memory to copy a tensor for DLPack");
    return NULL;
  }
  DLPackExport *export = allocate(1, sizeof(DLPackExport));
  export->tensor =
      owner ? tensor : prerunTensorGet(tensor.dataType, tensor.rank, tensor.shape, memory->data);
  export->owner = memory;
  return export;
}

DLManagedTensor *tensorCopyAsDLPack(PrerunTensor tensor, MlirLocation location) {
  DLPackExport *export = createExport(tensor, NULL, location);
  if (!export)
    return NULL;
  export->legacy = (DLManagedTensor){viewOf(&export->tensor), export, deleteLegacy};
  return &export->legacy;
}

/// XLA, for one, takes no tensor that has a stride of 0.
static bool repeatsElements(const PrerunTensor *tensor) {
  for (int d = 0; d < tensor->rank; ++d)
    if (tensor->strides[d] == 0 && tensor->shape[d] > 1)
      return true;
  return false;
}

DLManagedTensorVersioned *tensorShareAsDLPack(PrerunTensor tensor, Buffer *owner,
                                              MlirLocation location) {
  bool isView = owner && !dataTypePacks(tensor.dataType) && !repeatsElements(&tensor);
  DLPackExport *export = createExport(tensor, isView ? owner : NULL, location);
  if (!export)
    return NULL;
  bool isPairs = tensor.dataType == PRERUN_FLOAT4_E2M1FN && tensor.rank > 0 &&
                 tensor.shape[tensor.rank - 1] % 2 == 0;
  if (isPairs) {
    tensor.shape[tensor.rank - 1] /= 2;
    export->tensor =
        prerunTensorGet(tensor.dataType, tensor.rank, tensor.shape, export->owner->data);
  }
  export->versioned = (DLManagedTensorVersioned){.version = {VERSION_MAJOR, VERSION_MINOR},
                                                 .manager_ctx = export,
                                                 .deleter = deleteVersioned,
                                                 .flags = isView ? DLPACK_FLAG_BITMASK_READ_ONLY
                                                                 : DLPACK_FLAG_BITMASK_IS_COPIED,
                                                 .dl_tensor = viewOf(&export->tensor)};
  export->versioned.dl_tensor.dtype.lanes = isPairs ? 2 : 1;
  return &export->versioned;
}

DLManagedTensor *prerunParameterStoreGetDLPack(PrerunParameterStore store, MlirStringRef name,
                                               MlirLocation location) {
  PrerunTensor tensor;
  return storeView(store, name, location, &tensor) ? tensorCopyAsDLPack(tensor, location) : NULL;
}

DLManagedTensorVersioned *prerunParameterStoreGetDLPackVersioned(PrerunParameterStore store,
                                                                 MlirStringRef name,
                                                                 MlirLocation location) {
  PrerunTensor tensor;
  Buffer *owner = storeView(store, name, location, &tensor);
  return owner ? tensorShareAsDLPack(tensor, owner, location) : NULL;
}
