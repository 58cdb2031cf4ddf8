// Fills a store from files and memory, and lists what it holds.

#include "capi/core/input_pages.h"
#include "capi/core/tensor.h"
#include "capi/parameters/store_state.h"
#include "capi/parameters/transaction.h"

PrerunParameterStore prerunParameterStoreCreate(void) {
  Store *store = allocate(1, sizeof(Store));
  store->positions = json_object();
  store->allMetadata = json_array();
  pthread_mutex_init(&store->mutex, NULL);
  return (PrerunParameterStore){store};
}

void prerunParameterStoreDestroy(PrerunParameterStore handle) {
  Store *store = handle.ptr;
  if (!store)
    return;
  for (size_t i = 0; i < arrlenu(store->parameters); ++i) {
    free(store->parameters[i].name);
    bufferRelease(store->parameters[i].owner);
    bufferRelease(store->parameters[i].hostLayout);
  }
  arrfree(store->parameters);
  for (ptrdiff_t i = 0; i < arrlen(store->sources); ++i)
    json_decref(store->sources[i].names);
  arrfree(store->sources);
  freeTextArray(store->texts);
  for (ptrdiff_t i = 0; i < arrlen(store->mappings); ++i)
    bufferRelease(store->mappings[i]);
  arrfree(store->mappings);
  if (store->ownsBase)
    prerunParameterStoreDestroy((PrerunParameterStore){store->base});
  json_decref(store->positions);
  json_decref(store->allMetadata);
  free(store->isInput);
  fileIdsFree(store->files);
  free(store->givenPaths);
  free(store->metadata);
  free(store->indexMetadata);
  pthread_mutex_destroy(&store->mutex);
  free(store);
}

StoredTensor *storeFind(const Store *store, MlirStringRef name) {
  const json_t *position =
      store ? json_object_getn(store->positions, name.length ? name.data : "", name.length) : NULL;
  if (!position)
    return store && store->base ? storeFind(store->base, name) : NULL;
  return &(store->base ? store->base : store)->parameters[json_integer_value(position)];
}

static void append(Store *store, StoredTensor parameter) {
  assert(!store->base);
  if (!parameter.file && (!store->sources || arrlast(store->sources).path))
    arrput(store->sources, ((StoreSource){.names = json_object()}));
  json_t *position = json_integer(arrlen(store->parameters));
  json_object_set_nocheck(arrlast(store->sources).names, parameter.name, position);
  json_object_set_new_nocheck(store->positions, parameter.name, position);
  arrput(store->parameters, parameter);
}

static Status checkNameIsNew(const Store *store, MlirStringRef name, MlirLocation location) {
  const StoreSource *last = store->sources ? &arrlast(store->sources) : NULL;
  if (!storeFind(store, name) || (last && last->overrides && !last->path &&
                                  !json_object_getn(last->names, name.data, name.length)))
    return STATUS_OK;
  return errorAt(location, "parameter '%.*s' is already in the store", REF_ARGS(name));
}

static json_t *parseMetadata(const char *text) {
  return json_loads(text ? text : "{}", JSON_ALLOW_NUL, NULL);
}

/// The store owns the result.
static json_t *addMetadata(Store *store, const char *text) {
  json_t *metadata = parseMetadata(text);
  json_array_append_new(store->allMetadata, metadata);
  return metadata;
}

Status storeMerge(PrerunParameterStore handle, PrerunParameterStore added, const char *metadata,
                  MlirLocation location) {
  Store *store = handle.ptr, *from = added.ptr;
  pthread_mutex_lock(&store->mutex);
  Status status = STATUS_OK;
  for (size_t i = 0; isOk(status) && i < arrlenu(from->parameters); ++i)
    status = checkNameIsNew(store, ref(from->parameters[i].name), location);
  json_t *shared = isOk(status) ? addMetadata(store, metadata) : NULL;
  for (size_t i = 0; isOk(status) && i < arrlenu(from->parameters); ++i) {
    from->parameters[i].metadata = shared;
    append(store, from->parameters[i]);
  }
  if (isOk(status))
    arrfree(from->parameters);
  pthread_mutex_unlock(&store->mutex);
  return status;
}

/// Of tied weights, safetensors.torch.save_model writes one, and for each other name an entry of
/// metadata whose value is the name that it kept. Null unless `value` is such a name.
static json_t *tiedPosition(const json_t *positions, const json_t *value) {
  return json_is_string(value)
             ? json_object_getn(positions, json_string_value(value), json_string_length(value))
             : NULL;
}

static void addTiedNames(StoreSource *source, const char *metadataText) {
  json_t *metadata = parseMetadata(metadataText), *value;
  const char *name;
  json_object_foreach (metadata, name, value)
    if (!json_object_get(source->names, name) && tiedPosition(source->names, value))
      json_object_set(source->names, name, tiedPosition(source->names, value));
  json_decref(metadata);
}

static const char *keepText(Store *store, char *text) {
  arrput(store->texts, text);
  return text;
}

void storeAddListing(Store *store, ParameterListing *listing, bool overrides) {
  if (!listing->files)
    return;
  // The first file is the one that the user named.
  const char *path = keepText(store, duplicateText(listing->files->path));
  arrput(store->sources, ((StoreSource){path, json_object(), overrides}));
  json_t *metadata = addMetadata(store, listing->metadata);
  for (size_t i = 0, next = 0; i < arrlenu(listing->files); ++i) {
    MappedFile *file = &listing->files[i];
    arrput(store->files, ((FileId){pathResolve(file->path), file->status}));
    const char *filePath = keepText(store, duplicateText(file->path));
    const char *origin = keepText(store, formatText(" in '%s'", file->path));
    Buffer *mapping = bufferOfInputFile(file->data, file->size);
    file->size = 0;
    for (; next < arrlenu(listing->tensors) && listing->tensors[next].file == i; ++next) {
      const TensorEntry *entry = &listing->tensors[next];
      PrerunDataType type = prerunDataTypeFromSafetensorsName(ref(entry->dtype));
      bool exceedsMaxRank = arrlen(entry->shape) > PRERUN_MAX_RANK;
      int rank = exceedsMaxRank ? 0 : (int)arrlen(entry->shape);
      char *data = mapping->data + entry->begin;
      append(store, (StoredTensor){.name = duplicateText(entry->name),
                                   .tensor = prerunTensorGet(type, rank, entry->shape, data),
                                   .owner = bufferRetain(mapping),
                                   .isPacked = entry->bits < 8,
                                   .exceedsMaxRank = exceedsMaxRank,
                                   .origin = origin,
                                   .file = filePath,
                                   .metadata = metadata});
    }
    arrput(store->mappings, mapping);
  }
  char *earlier = store->givenPaths;
  store->givenPaths = earlier ? formatText("%s or '%s'", earlier, path) : formatText("'%s'", path);
  free(earlier);
  addTiedNames(&arrlast(store->sources), listing->metadata);
  addTiedNames(&arrlast(store->sources), listing->indexMetadata);
  metadataMerge(&store->metadata, listing->metadata);
  metadataMerge(&store->indexMetadata, listing->indexMetadata);
}

static Status addFile(PrerunParameterStore store, MlirStringRef path, bool overrides,
                      MlirLocation location) {
  ParameterListing listing = {0};
  char *text = refToText(path), *error = transactionReadParameterFile(&listing, text);
  for (ptrdiff_t i = 0; !error && !overrides && i < arrlen(listing.tensors); ++i)
    if (storeFind(store.ptr, ref(listing.tensors[i].name)))
      error = formatText("parameter '%s' of '%s' is already in the store", listing.tensors[i].name,
                         listing.files[listing.tensors[i].file].path);
  if (!error)
    storeAddListing(store.ptr, &listing, overrides);
  listingFree(&listing);
  free(text);
  return emitIfError(location, error);
}

MlirLogicalResult prerunParameterStoreAddFile(PrerunParameterStore store, MlirStringRef path,
                                              MlirLocation location) {
  return logicalResult(addFile(store, path, false, location));
}

Status storeAddOverridingFile(PrerunParameterStore store, MlirStringRef path,
                              MlirLocation location) {
  return addFile(store, path, true, location);
}

void storeBeginOverridingSource(PrerunParameterStore store) {
  arrput(holderOf(store.ptr)->sources, ((StoreSource){.names = json_object(), .overrides = true}));
}

MlirStringRef storeStoredName(PrerunParameterStore store, MlirStringRef name) {
  const StoredTensor *parameter = storeFind(store.ptr, name);
  return parameter ? ref(parameter->name) : name;
}

const StoreSource *storeSources(PrerunParameterStore store) { return holderOf(store.ptr)->sources; }

const char *storeDescribeSources(PrerunParameterStore store) {
  const Store *holder = holderOf(store.ptr);
  return holder && holder->givenPaths ? holder->givenPaths : "the store";
}

StoreEntry storeEntryAt(PrerunParameterStore store, ptrdiff_t position) {
  const StoredTensor *parameter = &holderOf(store.ptr)->parameters[position];
  return (StoreEntry){parameter->name, parameter->file, &parameter->tensor, parameter->metadata};
}

const json_t *storeAllMetadata(PrerunParameterStore store) {
  return holderOf(store.ptr)->allMetadata;
}

typedef struct {
  void (*release)(void *);
  void *userData;
} ReleaseCallback;

static void callReleaseCallback(Buffer *buffer) {
  ReleaseCallback *callback = buffer->userData;
  if (callback->release)
    callback->release(callback->userData);
  free(callback);
}

Status storeAdd(PrerunParameterStore store, MlirStringRef name, const PrerunTensor *tensor,
                bool isPacked, void (*release)(void *), void *userData, MlirLocation location) {
  if (name.length && memchr(name.data, '\0', name.length))
    return errorAt(location, "the parameter name that starts '%s' holds a NUL", name.data);
  TRY(checkNameIsNew(store.ptr, name, location));
  ReleaseCallback *callback = allocate(1, sizeof(ReleaseCallback));
  *callback = (ReleaseCallback){release, userData};
  append(store.ptr,
         (StoredTensor){.name = refToText(name),
                        .tensor = *tensor,
                        .owner = bufferBorrow(tensor->data, (size_t)tensorByteSize(tensor),
                                              callReleaseCallback, callback),
                        .isPacked = isPacked,
                        .origin = ""});
  return STATUS_OK;
}

MlirLogicalResult prerunParameterStoreAddTensor(PrerunParameterStore store, MlirStringRef name,
                                                const PrerunTensor *tensor, void (*release)(void *),
                                                void *userData, MlirLocation location) {
  if (failed(tensorCheck(tensor, location)))
    return mlirLogicalResultFailure();
  return logicalResult(storeAdd(store, name, tensor, false, release, userData, location));
}

intptr_t prerunParameterStoreGetNumParameters(PrerunParameterStore store) {
  return store.ptr ? arrlen(holderOf(store.ptr)->parameters) : 0;
}

MlirStringRef prerunParameterStoreGetName(PrerunParameterStore store, intptr_t index) {
  bool isInRange = index >= 0 && index < prerunParameterStoreGetNumParameters(store);
  return ref(isInRange ? holderOf(store.ptr)->parameters[index].name : "");
}

const FileId *storeFiles(PrerunParameterStore store) {
  return store.ptr ? holderOf(store.ptr)->files : NULL;
}

const FileId *storeFindFile(PrerunParameterStore store, const char *data, int64_t *offset) {
  const Store *holder = holderOf(store.ptr);
  for (ptrdiff_t i = 0; holder && i < arrlen(holder->mappings); ++i) {
    size_t distance = (uintptr_t)data - (uintptr_t)holder->mappings[i]->data;
    *offset = (int64_t)distance;
    if (distance < holder->mappings[i]->size)
      return &holder->files[i];
  }
  return NULL;
}

/// An export has other names and values than its inputs, so their ties do not hold in it.
static void copyMetadata(char **copy, const char *text, const Store *store) {
  json_t *metadata = parseMetadata(text), *value;
  const char *key;
  void *next;
  json_object_foreach_safe(metadata, next, key, value) {
    if (store && store->base && tiedPosition(store->base->positions, value))
      json_object_del(metadata, key);
  }
  char *kept = json_dumps(metadata, 0);
  metadataMerge(copy, kept);
  free(kept);
  json_decref(metadata);
}

void storeCopyMetadata(PrerunParameterStore store, ParameterListing *listing) {
  const Store *source = holderOf(store.ptr);
  copyMetadata(&listing->metadata, source ? source->metadata : NULL, store.ptr);
  copyMetadata(&listing->indexMetadata, source ? source->indexMetadata : NULL, store.ptr);
}
