// Python's arrays and DLPack capsules, into a store and out again. The caller holds the GIL.

#include "capi/core/support.h"
#include "capi/parameters/dlpack.h"
#include "python/native/objects.h"

static const char legacyName[] = "dltensor", versionedName[] = "dltensor_versioned";

PRERUN_CAPI_EXPORTED bool prerunPythonAddArray(PrerunParameterStore store, MlirStringRef name,
                                               const PrerunTensor *tensor, void *owner,
                                               MlirLocation location) {
  if (failed(statusOf(
          prerunParameterStoreAddTensor(store, name, tensor, objectRelease, owner, location))))
    return false;
  objectRetain(owner);
  return true;
}

/// DLPack has a consumer rename the capsule whose tensor it takes.
PRERUN_CAPI_EXPORTED bool prerunPythonAddCapsule(PrerunParameterStore store, MlirStringRef name,
                                                 void *capsule, MlirLocation location) {
  bool isVersioned = PyCapsule_IsValid(capsule, versionedName);
  if (!isVersioned && !PyCapsule_IsValid(capsule, legacyName))
    return isOk(errorAt(location, "__dlpack__ gave no unused DLPack capsule"));
  void *dlpack = PyCapsule_GetPointer(capsule, isVersioned ? versionedName : legacyName);
  if (failed(statusOf(isVersioned
                          ? prerunParameterStoreAddDLPackVersioned(store, name, dlpack, location)
                          : prerunParameterStoreAddDLPack(store, name, dlpack, location))))
    return false;
  PyCapsule_SetName(capsule, isVersioned ? "used_dltensor_versioned" : "used_dltensor");
  return true;
}

static void deleteUnusedTensor(void *capsule) {
  if (PyCapsule_IsValid(capsule, versionedName)) {
    DLManagedTensorVersioned *dlpack = PyCapsule_GetPointer(capsule, versionedName);
    dlpack->deleter(dlpack);
  } else if (PyCapsule_IsValid(capsule, legacyName)) {
    DLManagedTensor *dlpack = PyCapsule_GetPointer(capsule, legacyName);
    dlpack->deleter(dlpack);
  }
}

static void *wrapTensor(void *dlpack, const char *name) {
  return dlpack ? PyCapsule_New(dlpack, name, deleteUnusedTensor) : PyErr_NoMemory();
}

/// A view keeps `owner` alive. Only a versioned tensor can be one.
PRERUN_CAPI_EXPORTED void *prerunPythonMakeCapsule(const PrerunTensor *tensor, void *owner,
                                                   bool isVersioned, bool wantsView) {
  MlirLocation nowhere = {NULL};
  if (!isVersioned)
    return wrapTensor(tensorCopyAsDLPack(*tensor, nowhere), legacyName);
  Buffer *memory = wantsView ? bufferOfObject(tensor->data, 0, owner) : NULL;
  DLManagedTensorVersioned *dlpack = tensorShareAsDLPack(*tensor, memory, nowhere);
  bufferRelease(memory);
  if (!dlpack || !wantsView || dlpack->flags & DLPACK_FLAG_BITMASK_READ_ONLY)
    return wrapTensor(dlpack, versionedName);
  dlpack->deleter(dlpack);
  PyErr_SetString(PyExc_BufferError, "DLPack needs a copy of a splat, or of a type that it packs");
  return NULL;
}
