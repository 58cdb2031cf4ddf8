// What the passes need from a parameter store, beyond the public API.

#ifndef PRERUN_PARAMETERS_STORE_H
#define PRERUN_PARAMETERS_STORE_H

#include "capi/core/buffer.h"
#include "capi/parameters/file_id.h"
#include "capi/parameters/reader.h"
#include "prerun-c/Parameters.h"

/// The parameter `name` as a value of `type`, which is a tensor or scalar type: row-major, with
/// `*owner` lent by the store. Fails, naming the parameter and its file, if it is missing or has
/// another element type or shape. A signless integer type takes signed and unsigned data, index
/// takes I64, and a dynamic extent takes any size.
MUST_USE Status storeFetch(PrerunParameterStore store, MlirStringRef name, MlirType type,
                           MlirLocation location, PrerunTensor *tensor, Buffer **owner);

/// As prerunParameterStoreLookup. Returns the data's buffer, lent by the store, or null after an
/// error.
Buffer *storeView(PrerunParameterStore store, MlirStringRef name, MlirLocation location,
                  PrerunTensor *tensor);

/// As prerunParameterStoreAddTensor, for a checked tensor, whose row-major data may be packed.
MUST_USE Status storeAdd(PrerunParameterStore store, MlirStringRef name, const PrerunTensor *tensor,
                         bool isPacked, void (*release)(void *), void *userData,
                         MlirLocation location);

/// Moves the tensors of `added`, which has read no files, into `store`. After an error it moves
/// none. `added` may then only be destroyed.
/// Several threads may merge into one store.
MUST_USE Status storeMerge(PrerunParameterStore store, PrerunParameterStore added,
                           MlirLocation location);

/// The files that the store has read, as an stb_ds array that it lends. The store may be null.
const FileId *storeFiles(PrerunParameterStore store);

/// Adds the metadata of the store's files and indexes to `listing`. The store may be null.
void storeCopyMetadata(PrerunParameterStore store, ParameterListing *listing);

#endif // PRERUN_PARAMETERS_STORE_H
