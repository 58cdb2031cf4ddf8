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
/// takes I64, and a dynamic extent takes any size. From a view, a float that can be converted comes
/// in its stored type.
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
/// `metadata` is the text of the JSON object that ties them to their module.
/// Several threads may merge into one store.
MUST_USE Status storeMerge(PrerunParameterStore store, PrerunParameterStore added,
                           const char *metadata, MlirLocation location);

/// The files that the store has read, as an stb_ds array that it lends. The store may be null.
const FileId *storeFiles(PrerunParameterStore store);

/// The one whose mapping holds `data`, with the offset there, or null. The store may be null.
const FileId *storeFindFile(PrerunParameterStore store, const char *data, int64_t *offset);

/// Adds the metadata of the store's files and indexes to `listing`. The store may be null. A view
/// leaves out the entries that tie weights.
void storeCopyMetadata(PrerunParameterStore store, ParameterListing *listing);

/// A view is a store as one run sees it: it has the tensors of its base under their own names, and
/// under the model's names for them, which come first. It leaves `base` as it is, and is destroyed
/// as any store is.
PrerunParameterStore storeCreateView(PrerunParameterStore base);

/// A view of the files and folders in `list`, as `parameters=` gives them. The caller destroys it
/// even after an error.
MUST_USE Status storeOpenView(const char *list, MlirLocation location, PrerunParameterStore *view);

/// Its two halves, for a caller that looks at the files in between. The first adds a listing for
/// each source that it could read to an stb_ds array, and the second takes that over.
MUST_USE Status readSourceListings(const char *list, MlirLocation location,
                                   ParameterListing **listings);
PrerunParameterStore storeViewOfListings(ParameterListing *listings);

/// Adds a file or folder as `parameters=` does: its tensors override those of earlier sources.
MUST_USE Status storeAddOverridingFile(PrerunParameterStore store, MlirStringRef path,
                                       MlirLocation location);

/// Makes the tensors that are added from memory next a source that overrides earlier ones.
void storeBeginOverridingSource(PrerunParameterStore store);

/// Makes `name` stand for the tensor at `position`, as prerunParameterStoreGetName counts them.
void storeGiveName(PrerunParameterStore view, MlirStringRef name, ptrdiff_t position);

/// The name that the tensor has in its file, or `name` itself if there is no such tensor.
MlirStringRef storeStoredName(PrerunParameterStore store, MlirStringRef name);

/// The data type and shape of the tensor, lent by the store. Unlike a lookup, it reads no data.
/// Null after an error.
const PrerunTensor *storeLayout(PrerunParameterStore store, MlirStringRef name,
                                MlirLocation location);

/// A file, an index with its shards, or tensors that were added from memory one after another.
typedef struct {
  /// Null for memory.
  const char *path;
  /// A JSON object from name to position. It has the names that the metadata ties to a tensor too.
  struct json_t *names;
  /// Whether its tensors take the place of those of earlier sources.
  bool overrides;
} StoreSource;

/// In the order in which they were added, as an stb_ds array that the store lends.
const StoreSource *storeSources(PrerunParameterStore store);

/// For a message: "'a' or 'b'", or "the store". The store lends it.
const char *storeDescribeSources(PrerunParameterStore store);

/// All lent by the store. The tensor's data is not to be read. `file` is null for memory.
typedef struct {
  const char *name, *file;
  const PrerunTensor *tensor;
  /// That of its file or export, or null.
  struct json_t *metadata;
} StoreEntry;

StoreEntry storeEntryAt(PrerunParameterStore store, ptrdiff_t position);

/// A JSON array with the metadata of each source that is a file, and of each export to the store,
/// which lends it.
const struct json_t *storeAllMetadata(PrerunParameterStore store);

/// The data as a file holds it, lent by the store. Null if that is not known.
MlirStringRef storeFileBytes(PrerunParameterStore store, ptrdiff_t position);

/// A view keeps track of the inputs of an overlay: the tensors whose values have gone into the
/// module or its export. A name that the view lacks is ignored.
void storeMarkInput(PrerunParameterStore view, MlirStringRef name);
void storeMarkAllInputs(PrerunParameterStore view);
bool storeIsInput(PrerunParameterStore view, ptrdiff_t position);

/// Whether a tensor can be a value of a type, as it is or in another of f16, bf16, f32 and f64.
typedef enum { FIT_NONE, FIT_EXACT, FIT_CONVERTED } Fit;
Fit storeFit(PrerunParameterStore store, ptrdiff_t position, MlirType type);

/// Why it cannot, starting with the tensor's name. The caller frees it.
char *storeDescribeMismatch(PrerunParameterStore store, ptrdiff_t position, MlirType type);

#endif // PRERUN_PARAMETERS_STORE_H
