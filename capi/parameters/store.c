#include "capi/parameters/store.h"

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
  char *origin;
  /// The data in the host layout, which is row-major and zero-extended. Null until first needed.
  Buffer *hostLayout;
} StoredTensor;

/// The arrays are stb_ds arrays.
typedef struct {
  StoredTensor *parameters;
  /// From name to position. Unlike an stb_ds map, it may be read by several threads at once.
  json_t *positions;
  /// Every file that was read, including shards.
  FileId *files;
  /// The paths that the user gave, as a message lists them: "'a' or 'b'". Null if there are none.
  char *givenPaths;
  /// As in ParameterListing.
  char *metadata, *indexMetadata;
  /// The total size of the `hostLayout` buffers that are copies.
  size_t copiedBytes;
  /// Guards `copiedBytes` and each `hostLayout`, and is held during storeMerge.
  pthread_mutex_t mutex;
} Store;

PrerunParameterStore prerunParameterStoreCreate(void) {
  Store *store = allocate(1, sizeof(Store));
  store->positions = json_object();
  pthread_mutex_init(&store->mutex, NULL);
  return (PrerunParameterStore){store};
}

void prerunParameterStoreDestroy(PrerunParameterStore handle) {
  Store *store = handle.ptr;
  if (!store)
    return;
  for (size_t i = 0; i < arrlenu(store->parameters); ++i) {
    free(store->parameters[i].name);
    free(store->parameters[i].origin);
    bufferRelease(store->parameters[i].owner);
    bufferRelease(store->parameters[i].hostLayout);
  }
  arrfree(store->parameters);
  json_decref(store->positions);
  fileIdsFree(store->files);
  free(store->givenPaths);
  free(store->metadata);
  free(store->indexMetadata);
  pthread_mutex_destroy(&store->mutex);
  free(store);
}

static StoredTensor *find(const Store *store, MlirStringRef name) {
  const json_t *position =
      store ? json_object_getn(store->positions, name.length ? name.data : "", name.length) : NULL;
  return position ? &store->parameters[json_integer_value(position)] : NULL;
}

static void append(Store *store, StoredTensor parameter) {
  json_object_set_new_nocheck(store->positions, parameter.name,
                              json_integer(arrlen(store->parameters)));
  arrput(store->parameters, parameter);
}

static Status checkNameIsNew(const Store *store, MlirStringRef name, MlirLocation location) {
  if (!find(store, name))
    return STATUS_OK;
  return errorAt(location, "parameter '%.*s' is already in the store", REF_ARGS(name));
}

Status storeMerge(PrerunParameterStore handle, PrerunParameterStore added, MlirLocation location) {
  Store *store = handle.ptr, *from = added.ptr;
  pthread_mutex_lock(&store->mutex);
  Status status = STATUS_OK;
  for (size_t i = 0; isOk(status) && i < arrlenu(from->parameters); ++i)
    status = checkNameIsNew(store, ref(from->parameters[i].name), location);
  for (size_t i = 0; isOk(status) && i < arrlenu(from->parameters); ++i)
    append(store, from->parameters[i]);
  if (isOk(status))
    arrfree(from->parameters);
  pthread_mutex_unlock(&store->mutex);
  return status;
}

/// Takes over the listing's mappings, each of which lives as long as a tensor in it is used.
static void addListing(Store *store, ParameterListing *listing) {
  for (size_t i = 0, next = 0; i < arrlenu(listing->files); ++i) {
    MappedFile *file = &listing->files[i];
    arrput(store->files, ((FileId){pathResolve(file->path), file->status}));
    Buffer *mapping = bufferAdoptMapping(file->data, file->size);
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
                                   .origin = formatText(" in '%s'", file->path)});
    }
    bufferRelease(mapping);
  }
  if (listing->files) {
    // The first file is the one that the user named.
    char *earlier = store->givenPaths, *path = listing->files[0].path;
    store->givenPaths =
        earlier ? formatText("%s or '%s'", earlier, path) : formatText("'%s'", path);
    free(earlier);
  }
  metadataMerge(&store->metadata, listing->metadata);
  metadataMerge(&store->indexMetadata, listing->indexMetadata);
}

MlirLogicalResult prerunParameterStoreAddFile(PrerunParameterStore store, MlirStringRef path,
                                              MlirLocation location) {
  ParameterListing listing = {0};
  char *text = refToText(path), *error = transactionReadParameterFile(&listing, text);
  for (ptrdiff_t i = 0; !error && i < arrlen(listing.tensors); ++i)
    if (find(store.ptr, ref(listing.tensors[i].name)))
      error = formatText("parameter '%s' of '%s' is already in the store", listing.tensors[i].name,
                         listing.files[listing.tensors[i].file].path);
  if (!error)
    addListing(store.ptr, &listing);
  listingFree(&listing);
  free(text);
  return logicalResult(emitIfError(location, error));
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
                        .origin = duplicateText("")});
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
  return store.ptr ? arrlen(((Store *)store.ptr)->parameters) : 0;
}

MlirStringRef prerunParameterStoreGetName(PrerunParameterStore store, intptr_t index) {
  bool isInRange = index >= 0 && index < prerunParameterStoreGetNumParameters(store);
  return ref(isInRange ? ((Store *)store.ptr)->parameters[index].name : "");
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

/// Null, after an error, unless the store has the parameter and a host tensor can hold it.
static StoredTensor *findUsable(const Store *store, MlirStringRef name, MlirLocation location) {
  StoredTensor *parameter = find(store, name);
  if (parameter && !parameter->exceedsMaxRank)
    return parameter;
  if (parameter)
    errorAt(location, "parameter '%s'%s has a rank above the limit of %d", parameter->name,
            parameter->origin, PRERUN_MAX_RANK);
  else
    errorAt(location, "parameter '%.*s' is not in %s", REF_ARGS(name),
            store && store->givenPaths ? store->givenPaths : "the store");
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

Buffer *storeView(PrerunParameterStore store, MlirStringRef name, MlirLocation location,
                  PrerunTensor *tensor) {
  StoredTensor *parameter = findUsable(store.ptr, name, location);
  if (!parameter)
    return NULL;
  if (prerunDataTypeGetBitWidth(parameter->tensor.dataType) < 8)
    return viewInHostLayout(store.ptr, parameter, location, tensor);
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

Status storeFetch(PrerunParameterStore store, MlirStringRef name, MlirType type,
                  MlirLocation location, PrerunTensor *tensor, Buffer **owner) {
  StoredTensor *parameter = findUsable(store.ptr, name, location);
  if (!parameter)
    return STATUS_ERROR;
  if (!typeTakesShape(type, &parameter->tensor) ||
      !elementTypeTakes(storedTypeOf(type), parameter->tensor.dataType)) {
    char *actual = tensorToText(&parameter->tensor), *wanted = typeToText(type);
    errorAt(location, "parameter '%s'%s is %s, but the model expects %s", parameter->name,
            parameter->origin, actual, wanted);
    free(wanted);
    free(actual);
    return STATUS_ERROR;
  }
  *owner = viewInHostLayout(store.ptr, parameter, location, tensor);
  tensor->dataType = elementOf(type).storage;
  return *owner ? STATUS_OK : STATUS_ERROR;
}

const FileId *storeFiles(PrerunParameterStore store) {
  return store.ptr ? ((Store *)store.ptr)->files : NULL;
}

void storeCopyMetadata(PrerunParameterStore store, ParameterListing *listing) {
  const Store *source = store.ptr;
  metadataMerge(&listing->metadata, source ? source->metadata : NULL);
  metadataMerge(&listing->indexMetadata, source ? source->indexMetadata : NULL);
}
