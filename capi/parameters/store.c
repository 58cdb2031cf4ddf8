#include "capi/parameters/store.h"

#include "capi/core/ir.h"
#include "capi/core/narrow.h"
#include "capi/parameters/files.h"
#include "capi/parameters/foreign_formats.h"
#include "capi/parameters/safetensors.h"
#include "capi/parameters/shard_index.h"
#include "capi/parameters/transaction.h"

#include <pthread.h>

enum { MAX_COPIES_ON_HEAP = 128 << 20, MIN_COPY_ON_DISK = 1 << 16 };

typedef struct {
  char *name;
  /// As it was added: `data` may be packed, strided, or hold stray bits.
  PrerunTensor tensor;
  Buffer *owner;
  bool isPacked;
  bool exceedsMaxRank;
  /// Null for a tensor that came from memory.
  const char *path;
  /// Row-major and zero-extended, from the first time that it is asked for.
  Buffer *hostLayout;
} Parameter;

typedef struct {
  char *path;
  /// Whether the user named it, as opposed to an index.
  bool isGiven;
} SourceFile;

typedef struct {
  Parameter *parameters;
  /// From name to position. Unlike an stb_ds map, it may be read by several threads at once.
  json_t *positions;
  /// Parallel arrays.
  SourceFile *files;
  FileId *fileIds;
  json_t *metadata;
  json_t *indexMetadata;
  /// The bytes of every `hostLayout` that is a copy.
  size_t copiedBytes;
  /// Guards those, and orders storeMerge.
  pthread_mutex_t mutex;
} Store;

PrerunParameterStore prerunParameterStoreCreate(void) {
  Store *store = allocate(1, sizeof(Store));
  store->positions = json_object();
  store->metadata = json_object();
  store->indexMetadata = json_object();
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
  for (size_t i = 0; i < arrlenu(store->files); ++i)
    free(store->files[i].path);
  arrfree(store->parameters);
  arrfree(store->files);
  fileIdsFree(store->fileIds);
  json_decref(store->positions);
  json_decref(store->metadata);
  json_decref(store->indexMetadata);
  pthread_mutex_destroy(&store->mutex);
  free(store);
}

static Parameter *find(const Store *store, MlirStringRef name) {
  const json_t *position =
      store ? json_object_getn(store->positions, name.length ? name.data : "", name.length) : NULL;
  return position ? &store->parameters[json_integer_value(position)] : NULL;
}

static void append(Store *store, Parameter parameter) {
  json_object_set_new_nocheck(store->positions, parameter.name,
                              json_integer(arrlen(store->parameters)));
  arrput(store->parameters, parameter);
}

/// Maps the file at `place`, and records it as the last of the store's files, named `path`.
static Buffer *openSource(Store *store, const char *path, const char *place, bool isGiven,
                          MlirLocation location) {
  struct stat status;
  Buffer *file =
      !isGiven || checkInputExtension(path, location) ? fileMap(place, &status, location) : NULL;
  if (!file || !checkInputMagic(path, bufferBytes(file), location)) {
    bufferRelease(file);
    return NULL;
  }
  arrput(store->files, ((SourceFile){refToText(ref(path)), isGiven}));
  arrput(store->fileIds, ((FileId){pathResolve(path), status}));
  return file;
}

/// Adds the tensors of the last of the store's files, and releases `file`, which may be null. With
/// the `weightMap` of an index, adds only those that it places in this file.
static bool loadSafetensors(Store *store, Buffer *file, const char *path, const json_t *weightMap,
                            MlirLocation location) {
  SafetensorsHeader header;
  if (!file || !safetensorsParse(bufferBytes(file), path, location, &header)) {
    bufferRelease(file);
    return false;
  }
  for (size_t i = 0; i < arrlenu(header.entries); ++i) {
    SafetensorsEntry *entry = &header.entries[i];
    const char *shard = json_string_value(json_object_get(weightMap, entry->name));
    if (weightMap && (!shard || strcmp(shard, pathFileName(path)) != 0))
      continue;
    entry->tensor.data = file->data + entry->begin;
    append(store, (Parameter){.name = refToText(ref(entry->name)),
                              .tensor = entry->tensor,
                              .owner = bufferRetain(file),
                              .isPacked = dataTypePacks(entry->tensor.dataType),
                              .exceedsMaxRank = entry->exceedsMaxRank,
                              .path = arrlast(store->files).path});
  }
  json_object_update_missing(store->metadata, header.metadata);
  safetensorsHeaderFree(&header);
  bufferRelease(file);
  return true;
}

static bool loadShards(Store *store, const char *path, json_t *weightMap, MlirLocation location) {
  json_t *loaded = json_object(), *value;
  const char *name;
  bool succeeded = true;
  json_object_foreach (weightMap, name, value) {
    const char *shard = json_string_value(value);
    if (!json_object_get(loaded, shard)) {
      json_object_set_new(loaded, shard, json_true());
      char *shardPath = pathBeside(path, shard);
      Buffer *file = openSource(store, shardPath, shardPath, false, location);
      succeeded = loadSafetensors(store, file, shardPath, weightMap, location);
      free(shardPath);
    }
    if (succeeded && !find(store, ref(name)))
      succeeded = errorAt(location, "shard index '%s' places tensor '%s' in '%s', which lacks it",
                          path, name, shard);
    if (!succeeded)
      break;
  }
  json_decref(loaded);
  return succeeded;
}

static bool loadIndex(Store *store, const char *path, MlirLocation location) {
  Buffer *file = openSource(store, path, path, true, location);
  json_t *index = file ? shardIndexParse(bufferBytes(file), path, location) : NULL;
  bufferRelease(file);
  if (!index)
    return false;
  json_object_update_missing(store->indexMetadata, json_object_get(index, INDEX_METADATA_KEY));
  bool succeeded = loadShards(store, path, json_object_get(index, INDEX_MAP_KEY), location);
  json_decref(index);
  return succeeded;
}

static bool loadStaged(Store *store, const StagedFile *staged, const char *path, bool isGiven,
                       MlirLocation location) {
  char *place = stagedFilePath(staged);
  Buffer *file = openSource(store, path, place, isGiven, location);
  free(place);
  return loadSafetensors(store, file, path, NULL, location);
}

/// An earlier pass's export may not have reached its path yet.
static bool load(Store *store, const char *path, MlirLocation location) {
  const Output *export = transactionFindExport(path);
  if (!export && pathEndsWith(path, ".json"))
    return loadIndex(store, path, location);
  if (!export)
    return loadSafetensors(store, openSource(store, path, path, true, location), path, NULL,
                           location);
  if (!export->checkpoint)
    return loadStaged(store, &export->file, path, true, location);
  json_object_update(store->indexMetadata, export->checkpoint->metadata);
  bool succeeded = true;
  for (ptrdiff_t i = 0; succeeded && i < arrlen(export->checkpoint->shards); ++i)
    succeeded = loadStaged(store, &export->checkpoint->shards[i], path, i == 0, location);
  return succeeded;
}

/// Moves all of `added` into `store`, or nothing.
static bool merge(Store *store, Store *added, MlirLocation location) {
  for (size_t i = 0; i < arrlenu(added->parameters); ++i)
    if (find(store, ref(added->parameters[i].name))) {
      const Parameter *twin = &added->parameters[i];
      return twin->path ? errorAt(location, "parameter '%s' of '%s' is already in the store",
                                  twin->name, twin->path)
                        : errorAt(location, "parameter '%s' is already in the store", twin->name);
    }
  for (size_t i = 0; i < arrlenu(added->parameters); ++i)
    append(store, added->parameters[i]);
  for (size_t i = 0; i < arrlenu(added->files); ++i) {
    arrput(store->files, added->files[i]);
    arrput(store->fileIds, added->fileIds[i]);
  }
  arrfree(added->fileIds);
  arrfree(added->parameters);
  arrfree(added->files);
  json_object_update_missing(store->metadata, added->metadata);
  json_object_update_missing(store->indexMetadata, added->indexMetadata);
  return true;
}

bool storeMerge(PrerunParameterStore handle, PrerunParameterStore added, MlirLocation location) {
  Store *store = handle.ptr;
  pthread_mutex_lock(&store->mutex);
  bool isMerged = merge(store, added.ptr, location);
  pthread_mutex_unlock(&store->mutex);
  return isMerged;
}

MlirLogicalResult prerunParameterStoreAddFile(PrerunParameterStore store, MlirStringRef path,
                                              MlirLocation location) {
  PrerunParameterStore added = prerunParameterStoreCreate();
  char *text = refToText(path);
  bool succeeded = load(added.ptr, text, location) && merge(store.ptr, added.ptr, location);
  free(text);
  prerunParameterStoreDestroy(added);
  return logicalResult(succeeded);
}

typedef struct {
  void (*release)(void *);
  void *userData;
} Lender;

static void returnToLender(Buffer *buffer) {
  Lender *lender = buffer->userData;
  if (lender->release)
    lender->release(lender->userData);
  free(lender);
}

bool storeAdd(PrerunParameterStore store, MlirStringRef name, const PrerunTensor *tensor,
              bool isPacked, void (*release)(void *), void *userData, MlirLocation location) {
  if (name.length && memchr(name.data, '\0', name.length))
    return errorAt(location, "the parameter name that starts '%s' holds a NUL", name.data);
  if (find(store.ptr, name))
    return errorAt(location, "parameter '%.*s' is already in the store", REF_ARGS(name));
  Lender *lender = allocate(1, sizeof(Lender));
  *lender = (Lender){release, userData};
  append(store.ptr, (Parameter){.name = refToText(name),
                                .tensor = *tensor,
                                .owner = bufferBorrow(tensor->data, (size_t)tensorByteSize(tensor),
                                                      returnToLender, lender),
                                .isPacked = isPacked});
  return true;
}

MlirLogicalResult prerunParameterStoreAddTensor(PrerunParameterStore store, MlirStringRef name,
                                                const PrerunTensor *tensor, void (*release)(void *),
                                                void *userData, MlirLocation location) {
  return logicalResult(tensorCheck(tensor, location) &&
                       storeAdd(store, name, tensor, false, release, userData, location));
}

intptr_t prerunParameterStoreGetNumParameters(PrerunParameterStore store) {
  return store.ptr ? arrlen(((Store *)store.ptr)->parameters) : 0;
}

MlirStringRef prerunParameterStoreGetName(PrerunParameterStore store, intptr_t index) {
  bool isInRange = index >= 0 && index < prerunParameterStoreGetNumParameters(store);
  return ref(isInRange ? ((Store *)store.ptr)->parameters[index].name : "");
}

/// Copies last as long as the store, so those of a checkpoint that is larger than memory must not
/// all lie on the heap.
static Buffer *allocateCopy(Store *store, const Parameter *parameter) {
  size_t size = (size_t)tensorByteSize(&parameter->tensor);
  store->copiedBytes += size;
  bool maySpill = parameter->path && size >= MIN_COPY_ON_DISK;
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
static Buffer *toHostLayout(Store *store, const Parameter *parameter) {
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

static void reportMissing(const Store *store, MlirStringRef name, MlirLocation location) {
  char *paths = NULL;
  for (size_t i = 0; store && i < arrlenu(store->files); ++i) {
    if (!store->files[i].isGiven)
      continue;
    char *longer =
        formatText("%s%s'%s'", paths ? paths : "", paths ? " or " : "", store->files[i].path);
    free(paths);
    paths = longer;
  }
  errorAt(location, "parameter '%.*s' is not in %s", REF_ARGS(name), paths ? paths : "the store");
  free(paths);
}

static void reportProblem(const Parameter *parameter, const char *problem, MlirLocation location) {
  if (parameter->path)
    errorAt(location, "parameter '%s' in '%s' %s", parameter->name, parameter->path, problem);
  else
    errorAt(location, "parameter '%s' %s", parameter->name, problem);
}

/// Null, after an error, unless the store has the parameter and a host tensor can hold it.
static Parameter *findUsable(const Store *store, MlirStringRef name, MlirLocation location) {
  Parameter *parameter = find(store, name);
  if (!parameter) {
    reportMissing(store, name, location);
  } else if (parameter->exceedsMaxRank) {
    char *problem = formatText("has a rank above the limit of %d", PRERUN_MAX_RANK);
    reportProblem(parameter, problem, location);
    free(problem);
    return NULL;
  }
  return parameter;
}

static Buffer *viewInHostLayout(Store *store, Parameter *parameter, MlirLocation location,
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
    reportProblem(parameter, "needs a copy, and there is no memory for it", location);
  return buffer;
}

Buffer *storeView(PrerunParameterStore store, MlirStringRef name, MlirLocation location,
                  PrerunTensor *tensor) {
  Parameter *parameter = findUsable(store.ptr, name, location);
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

/// The checks of storeFetch alone. It reads no data, where storeFetch unpacks a narrow type and
/// copies a strided tensor.
static bool storeCheck(PrerunParameterStore store, MlirStringRef name, MlirType type,
                       MlirLocation location) {
  const Parameter *parameter = findUsable(store.ptr, name, location);
  if (!parameter)
    return false;
  if (typeTakesShape(type, &parameter->tensor) &&
      elementTypeTakes(storedTypeOf(type), parameter->tensor.dataType))
    return true;
  char *actual = tensorToText(&parameter->tensor), *wanted = typeToText(type);
  char *problem = formatText("is %s, but the model expects %s", actual, wanted);
  reportProblem(parameter, problem, location);
  free(problem);
  free(wanted);
  free(actual);
  return false;
}

bool storeFetch(PrerunParameterStore store, MlirStringRef name, MlirType type,
                MlirLocation location, PrerunTensor *tensor, Buffer **owner) {
  if (!storeCheck(store, name, type, location))
    return false;
  *owner = viewInHostLayout(store.ptr, find(store.ptr, name), location, tensor);
  tensor->dataType = elementOf(type).storage;
  return *owner != NULL;
}

const FileId *storeFiles(PrerunParameterStore store) {
  return store.ptr ? ((Store *)store.ptr)->fileIds : NULL;
}

json_t *storeMetadata(PrerunParameterStore store) {
  return store.ptr ? ((Store *)store.ptr)->metadata : NULL;
}

json_t *storeIndexMetadata(PrerunParameterStore store) {
  return store.ptr ? ((Store *)store.ptr)->indexMetadata : NULL;
}
