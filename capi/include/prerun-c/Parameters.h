// Parameter stores: named host tensors that give values to a model's weights.

#ifndef PRERUN_C_PARAMETERS_H
#define PRERUN_C_PARAMETERS_H

#include "prerun-c/Tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

/// The most bytes of data that a shard holds, unless one tensor has more.
#define PRERUN_DEFAULT_SHARD_SIZE INT64_C(5000000000)

/// A store may be read from several threads at once, but not while it is being added to.
typedef struct PrerunParameterStore {
  void *ptr;
} PrerunParameterStore;

static inline bool prerunParameterStoreIsNull(PrerunParameterStore store) { return !store.ptr; }

/// An empty store, owned by the caller.
PRERUN_CAPI_EXPORTED PrerunParameterStore prerunParameterStoreCreate(void);

/// Attributes that were made from the store's tensors stay valid.
PRERUN_CAPI_EXPORTED void prerunParameterStoreDestroy(PrerunParameterStore store);

/// Maps a safetensors file, the shards of an index whose name ends in ".json", or the checkpoint in
/// a model folder, and adds the tensors. A name that the store has already is an error.
/// No file may be changed in place while the store, or an attribute made from it, lives.
/// A file that has the extension or the first bytes of another format, such as GGUF, is refused.
/// On failure, emits an error that names the file at `location` and leaves the store as it was.
PRERUN_CAPI_EXPORTED MlirLogicalResult prerunParameterStoreAddFile(PrerunParameterStore store,
                                                                   MlirStringRef path,
                                                                   MlirLocation location);

/// Adds `tensor` without copying its data, which must not change until `release`, if not null, is
/// called with `userData`: on any thread, once neither the store nor an attribute needs it. A pass
/// copies a tensor that is not row-major when it first reads it. On failure, emits an error at
/// `location` and does not call `release`.
PRERUN_CAPI_EXPORTED MlirLogicalResult prerunParameterStoreAddTensor(
    PrerunParameterStore store, MlirStringRef name, const PrerunTensor *tensor,
    void (*release)(void *userData), void *userData, MlirLocation location);

/// Writes every parameter, with the metadata of the files that were added and the fingerprints of
/// the exports that the store holds, as a safetensors file; or, if `path` ends in ".index.json", as
/// an index and shards of at most `maxShardSize` bytes of data. A file that the store reads is
/// refused, as is the extension of another format. A file that replaces another is synced. On
/// failure, emits an error at `location` and leaves what was there.
PRERUN_CAPI_EXPORTED MlirLogicalResult prerunParameterStoreSave(PrerunParameterStore store,
                                                                MlirStringRef path,
                                                                int64_t maxShardSize,
                                                                MlirLocation location);

PRERUN_CAPI_EXPORTED intptr_t prerunParameterStoreGetNumParameters(PrerunParameterStore store);

/// Empty if `index` is out of range. The text lives as long as the store.
PRERUN_CAPI_EXPORTED MlirStringRef prerunParameterStoreGetName(PrerunParameterStore store,
                                                               intptr_t index);

/// Fills `tensor` with a read-only view that lives as long as the store. False if there is no
/// parameter of that name, if its rank is above PRERUN_MAX_RANK, or if there is no memory to unpack
/// it.
PRERUN_CAPI_EXPORTED bool prerunParameterStoreLookup(PrerunParameterStore store, MlirStringRef name,
                                                     PrerunTensor *tensor);

#ifdef __cplusplus
}
#endif

#endif // PRERUN_C_PARAMETERS_H
