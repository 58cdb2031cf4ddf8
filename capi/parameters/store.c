#include "capi/parameters/store.h"

#include "capi/core/input_pages.h"
#include "capi/core/ir.h"
#include "capi/core/narrow.h"
#include "capi/core/tensor.h"
#include "capi/parameters/transaction.h"

#include <jansson.h>
#include <pthread.h>

enum { MAX_COPIES_ON_HEAP = 128 << 20, MIN_COPY_ON_DISK = 1 << 16 };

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

/// The store that holds the tensors: the base of a view, or else the store itself, which may be
/// null.
static Store *holderOf(Store *store) { return store && store->base ? store->base : store; }

static StoredTensor *find(const Store *store, MlirStringRef name) {
  const json_t *position =
      store ? json_object_getn(store->positions, name.length ? name.data : "", name.length) : NULL;
  if (!position)
    return store && store->base ? find(store->base, name) : NULL;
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
  if (!find(store, name) || (last && last->overrides && !last->path &&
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

/// Takes over the listing's mappings, each of which outlives the store if a tensor in it is used.
static void addListing(Store *store, ParameterListing *listing, bool overrides) {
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
    if (find(store.ptr, ref(listing.tensors[i].name)))
      error = formatText("parameter '%s' of '%s' is already in the store", listing.tensors[i].name,
                         listing.files[listing.tensors[i].file].path);
  if (!error)
    addListing(store.ptr, &listing, overrides);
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

static PrerunParameterStore createView(Store *base, bool ownsBase) {
  Store *view = prerunParameterStoreCreate().ptr;
  view->base = base;
  view->ownsBase = ownsBase;
  return (PrerunParameterStore){view};
}

PrerunParameterStore storeCreateView(PrerunParameterStore base) {
  return createView(base.ptr, false);
}

Status readSourceListings(const char *list, MlirLocation location, ParameterListing **listings) {
  char **paths = splitPathList(list);
  Status status = paths ? STATUS_OK : errorAt(location, "parameters=%s names no file", list);
  for (ptrdiff_t i = 0; isOk(status) && i < arrlen(paths); ++i) {
    arrput(*listings, (ParameterListing){0});
    status = emitIfError(location, transactionReadParameterFile(&arrlast(*listings), paths[i]));
  }
  if (failed(status) && *listings) {
    listingFree(&arrlast(*listings));
    (void)arrpop(*listings);
  }
  freeTextArray(paths);
  return status;
}

PrerunParameterStore storeViewOfListings(ParameterListing *listings) {
  Store *base = prerunParameterStoreCreate().ptr;
  for (ptrdiff_t i = 0; i < arrlen(listings); ++i) {
    addListing(base, &listings[i], true);
    listingFree(&listings[i]);
  }
  arrfree(listings);
  return createView(base, true);
}

Status storeOpenView(const char *list, MlirLocation location, PrerunParameterStore *view) {
  ParameterListing *listings = NULL;
  Status status = readSourceListings(list, location, &listings);
  *view = storeViewOfListings(listings);
  return status;
}

void storeGiveName(PrerunParameterStore view, MlirStringRef name, ptrdiff_t position) {
  Store *store = view.ptr;
  assert(store->base && 0 <= position && position < arrlen(store->base->parameters));
  json_object_setn_new_nocheck(store->positions, name.length ? name.data : "", name.length,
                               json_integer(position));
}

MlirStringRef storeStoredName(PrerunParameterStore store, MlirStringRef name) {
  const StoredTensor *parameter = find(store.ptr, name);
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

void storeMarkInput(PrerunParameterStore view, MlirStringRef name) {
  Store *store = view.ptr;
  const StoredTensor *parameter = find(store, name);
  if (!parameter)
    return;
  if (!store->isInput)
    store->isInput = allocate(arrlenu(store->base->parameters), sizeof(bool));
  store->isInput[parameter - store->base->parameters] = true;
}

void storeMarkAllInputs(PrerunParameterStore view) {
  Store *store = view.ptr;
  size_t count = arrlenu(store->base->parameters);
  free(store->isInput);
  store->isInput = memset(allocate(count, sizeof(bool)), true, count);
}

bool storeIsInput(PrerunParameterStore view, ptrdiff_t position) {
  const Store *store = view.ptr;
  return store->isInput && store->isInput[position];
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
  StoredTensor *parameter = find(store, name);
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
