#include "capi/parameters/dlpack.h"

#include "capi/core/narrow.h"
#include "capi/core/tensor.h"
#include "capi/parameters/store.h"

static bool isHostMemory(DLDevice device) {
  return device.device_type == kDLCPU || device.device_type == kDLCUDAHost ||
         device.device_type == kDLROCMHost;
}

/// For a packed type, `tensor` counts elements, and its data stays packed.
static Status describe(const DLTensor *dlpack, MlirLocation location, PrerunTensor *tensor) {
  DLDataType dtype = dlpack->dtype;
  PrerunDataType type = dataTypeFromDLPack(dtype.code, dtype.bits);
  if (!isHostMemory(dlpack->device))
    return errorAt(location, "a DLPack tensor on device type %d is not in host memory",
                   (int)dlpack->device.device_type);
  // PyTorch gives a byte of 4-bit floats as one element with two lanes.
  bool isPairs = dtype.bits == 4 && dtype.lanes == 2 && dlpack->ndim > 0;
  if (type == PRERUN_UNDEFINED || (dtype.lanes != 1 && !isPairs))
    return errorAt(location, "DLPack type {code %d, %d bits, %d lanes} has no Prerun data type",
                   dtype.code, dtype.bits, dtype.lanes);
  TRY(checkShape(dlpack->ndim, dlpack->shape, location));

  char *data = dlpack->data ? (char *)dlpack->data + dlpack->byte_offset : NULL;
  *tensor = prerunTensorGet(type, dlpack->ndim, dlpack->shape, data);
  for (int d = 0; dlpack->strides && d < tensor->rank; ++d)
    tensor->strides[d] = dlpack->strides[d];
  if (dataTypePacks(type) && !prerunTensorIsContiguous(tensor))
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
  if (failed(describe(dlpack, location, tensor)))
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
  if (failed(describe(&dlpack->dl_tensor, location, &tensor)))
    return mlirLogicalResultFailure();
  return logicalResult(storeAdd(store, name, &tensor, dataTypePacks(tensor.dataType), callDeleter,
                                dlpack, location));
}

typedef struct {
  DLManagedTensor dlpack;
  PrerunTensor tensor;
  Buffer *owner;
} DLPackExport;

static void deleteExport(DLManagedTensor *dlpack) {
  DLPackExport *export = dlpack->manager_ctx;
  bufferRelease(export->owner);
  free(export);
}

static Buffer *packCopy(const PrerunTensor *tensor) {
  enum { CHUNK = 4096 };
  int64_t count = prerunTensorGetNumElements(tensor);
  unsigned bits = prerunDataTypeGetBitWidth(tensor->dataType);
  Buffer *packed = bufferAllocate((size_t)divideRoundingUp(count, 8) * bits);
  for (int64_t first = 0; packed && first < count; first += CHUNK) {
    char elements[CHUNK];
    int64_t run = minInt(CHUNK, count - first);
    tensorGather(tensor, first, run, elements);
    packBits(packed->data + first / 8 * bits, elements, (size_t)run, bits);
  }
  return packed;
}

DLManagedTensor *tensorShareAsDLPack(PrerunTensor tensor, Buffer *owner, MlirLocation location) {
  if (!dataTypePacks(tensor.dataType)) {
    bufferRetain(owner);
  } else {
    owner = packCopy(&tensor);
    if (!owner) {
      errorAt(location, "there is no memory to pack a tensor for DLPack");
      return NULL;
    }
    tensor = prerunTensorGet(tensor.dataType, tensor.rank, tensor.shape, owner->data);
  }
  DLPackExport *export = allocate(1, sizeof(DLPackExport));
  export->tensor = tensor;
  export->owner = owner;
  export->dlpack = (DLManagedTensor){viewOf(&export->tensor), export, deleteExport};
  return &export->dlpack;
}

DLManagedTensor *prerunParameterStoreGetDLPack(PrerunParameterStore store, MlirStringRef name,
                                               MlirLocation location) {
  PrerunTensor tensor;
  Buffer *owner = storeView(store, name, location, &tensor);
  return owner ? tensorShareAsDLPack(tensor, owner, location) : NULL;
}
