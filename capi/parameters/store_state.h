// What a store holds. Only the files that implement store.h include this.

#ifndef PRERUN_PARAMETERS_STORE_STATE_H
#define PRERUN_PARAMETERS_STORE_STATE_H

#include "capi/parameters/store.h"

#include <assert.h>
#include <jansson.h>
#include <pthread.h>

typedef struct {
  char *name;
  /// The tensor as it was added. Its data may be packed or strided, or have unused bits set.
  PrerunTensor tensor;
  Buffer *owner;
  bool isPacked;
  /// If so, only the data type of `tensor` is right, and any use is an error.
  bool exceedsMaxRank;
  /// What follows the name in a message: " in 'PATH'", or nothing if it came from memory.
  const char *origin;
  /// Null if it came from memory.
  const char *file;
  /// That of its file or export, or null. The store's `allMetadata` owns it.
  json_t *metadata;
  /// The data in the host layout, which is row-major and zero-extended. Null until first needed.
  Buffer *hostLayout;
} StoredTensor;

/// The arrays are stb_ds arrays.
typedef struct Store {
  /// A view holds nothing but `positions`, which are those in its base, and `isInput`.
  struct Store *base;
  bool ownsBase;
  /// Null, or a flag for each position.
  bool *isInput;
  StoredTensor *parameters;
  StoreSource *sources;
  /// From name to position. Unlike an stb_ds map, it may be read by several threads at once.
  json_t *positions;
  /// Every file that was read, including shards.
  FileId *files;
  Buffer **mappings;
  /// Owns the paths that the sources and tensors point to, and each `origin`.
  char **texts;
  /// The paths that the user gave, as a message lists them: "'a' or 'b'". Null if there are none.
  char *givenPaths;
  /// As in ParameterListing.
  char *metadata, *indexMetadata;
  /// A JSON array with the metadata of each source that is a file, and of each export.
  json_t *allMetadata;
  /// The total size of the `hostLayout` buffers that are copies.
  size_t copiedBytes;
  /// Guards `copiedBytes` and each `hostLayout`, and is held during storeMerge.
  pthread_mutex_t mutex;
} Store;

/// The store that holds the tensors: the base of a view, or else the store itself, which may be
/// null.
static inline Store *holderOf(Store *store) { return store && store->base ? store->base : store; }

/// Null if there is none, or the store is null. A view's own names come before those of its base.
StoredTensor *storeFind(const Store *store, MlirStringRef name);

/// Takes over the listing's mappings, each of which outlives the store if a tensor in it is used.
void storeAddListing(Store *store, ParameterListing *listing, bool overrides);

#endif // PRERUN_PARAMETERS_STORE_STATE_H
