#include "capi/parameters/writer.h"

#include "capi/core/narrow.h"
#include "capi/parameters/foreign_formats.h"
#include "capi/parameters/safetensors.h"
#include "capi/parameters/shard_index.h"
#include "capi/parameters/store.h"
#include "capi/parameters/transaction.h"

#include <errno.h>
#include <pthread.h>

/// Four elements of any packed type fill whole bytes.
enum { PACKED_GROUP = 4, PACKED_CHUNK = 1 << 16 };

typedef struct {
  size_t shard;
  /// In the host layout.
  _Atomic int64_t bytesWritten;
} Progress;

struct ParameterWriter {
  /// As the user gave it, and where that leads.
  char *path, *target;
  PrerunParameterStore source;
  MlirLocation location;
  size_t count;
  SafetensorsEntry *entries;
  Progress *progress;
  /// An stb_ds array; a single file is one shard without an index.
  StagedFile *shards;
  FileId *inputs;
  /// The first errno value of a write.
  atomic_int error;
  /// Guards the bytes of a packed type that two writes share.
  pthread_mutex_t mutex;
};

static PrerunDataType typeInFile(PrerunDataType type) {
  return type == PRERUN_INDEX ? PRERUN_INT64 : type;
}

static int64_t sizeInFile(const PrerunTensor *tensor) {
  return safetensorsByteSize(tensor->dataType, prerunTensorGetNumElements(tensor));
}

static bool writerAcceptsTensor(const PrerunTensor *tensor) {
  return prerunDataTypeGetSafetensorsName(typeInFile(tensor->dataType)).length > 0 &&
         sizeInFile(tensor) >= 0 && sizeInFile(tensor) < INT64_MAX;
}

bool writerAcceptsType(MlirType type) {
  PrerunTensor tensor;
  return tensorOfType(type, &tensor) && writerAcceptsTensor(&tensor) &&
         prerunDataTypeFromType(storedTypeOf(type), (MlirLocation){NULL}) == tensor.dataType;
}

bool writerAcceptsName(MlirStringRef name) {
  if (name.length == 0)
    return true;
  json_t *utf8 = json_stringn(name.data, name.length);
  bool isText = utf8 && !memchr(name.data, '\0', name.length);
  json_decref(utf8);
  return isText && !refEquals(name, SAFETENSORS_METADATA_KEY);
}

void writerDiscard(ParameterWriter *writer) {
  if (!writer)
    return;
  for (size_t i = 0; i < arrlenu(writer->shards); ++i)
    stagedFileDrop(&writer->shards[i]);
  for (size_t i = 0; i < writer->count; ++i)
    free((char *)writer->entries[i].name);
  pthread_mutex_destroy(&writer->mutex);
  arrfree(writer->shards);
  fileIdsFree(writer->inputs);
  free(writer->progress);
  free(writer->entries);
  free(writer->target);
  free(writer->path);
  free(writer);
}

static bool cannotWrite(const ParameterWriter *writer, const char *reason) {
  return errorAt(writer->location, "cannot write parameter file '%s': %s", writer->path, reason);
}

static bool cannotWriteEntry(const ParameterWriter *writer, size_t index, const char *problem) {
  char *type = tensorToText(&writer->entries[index].tensor);
  char *reason = formatText("tensor '%s' (%s) %s", writer->entries[index].name, type, problem);
  cannotWrite(writer, reason);
  free(reason);
  free(type);
  return false;
}

static bool isSharded(const ParameterWriter *writer) {
  return pathEndsWith(writer->path, INDEX_SUFFIX);
}

static bool resolveTarget(ParameterWriter *writer) {
  const char *path = writer->path;
  struct stat status;
  bool exists = lstat(path, &status) == 0;
  if (!exists && (errno != ENOENT || !*pathFileName(path)))
    return cannotWrite(writer, strerror(errno));
  if (exists && (stat(path, &status) != 0 || !S_ISREG(status.st_mode)))
    return cannotWrite(writer, "it exists and is not a regular file");
  if (fileIdsContain(writer->inputs, path))
    return cannotWrite(writer, "it is one of the input files");
  if (!isSharded(writer) && pathEndsWith(path, ".json"))
    return cannotWrite(writer, "the name of a shard index must end in '" INDEX_SUFFIX "'");
  // A link is written through, except by an index, which has to stay beside its shards.
  writer->target = exists && !isSharded(writer) ? realpath(path, NULL) : refToText(ref(path));
  return writer->target || cannotWrite(writer, strerror(errno));
}

static bool takeEntries(ParameterWriter *writer, const ParameterLayout *parameters) {
  json_t *names = json_object();
  const char *problem = NULL;
  size_t i = 0;
  for (; i < writer->count && !problem; ++i) {
    SafetensorsEntry *entry = &writer->entries[i];
    entry->name = refToText(parameters[i].name);
    entry->tensor = parameters[i].tensor;
    entry->tensor.dataType = typeInFile(entry->tensor.dataType);
    if (!writerAcceptsName(parameters[i].name))
      problem = "has a name that safetensors does not allow";
    else if (!writerAcceptsTensor(&entry->tensor))
      problem = "has a type or size that safetensors cannot hold";
    else if (json_object_get(names, entry->name))
      problem = "has the name of another";
    json_object_set_new(names, entry->name, json_true());
  }
  json_decref(names);
  return !problem || cannotWriteEntry(writer, i - 1, problem);
}

static bool openShard(ParameterWriter *writer, size_t first, size_t count) {
  SafetensorsEntry *entries = writer->entries + first;
  char *header = safetensorsLayOut(entries, count, storeMetadata(writer->source));
  if (!header)
    return cannotWrite(writer, "its header or its data would be past the format's limit");
  int64_t size = arrlen(header);
  for (size_t i = 0; i < count; ++i) {
    size = maxInt(size, entries[i].end);
    writer->progress[first + i].shard = arrlenu(writer->shards);
  }
  StagedFile shard;
  int error = stagedFileCreate(&shard, writer->target, size);
  if (!error)
    error = stagedFileWrite(&shard, 0, header, arrlenu(header));
  arrput(writer->shards, shard);
  arrfree(header);
  return !error || cannotWrite(writer, strerror(error));
}

static bool openShards(ParameterWriter *writer, int64_t maxShardSize) {
  if (!isSharded(writer))
    return openShard(writer, 0, writer->count);
  for (size_t first = 0, end = 0; first < writer->count; first = end) {
    for (int64_t size = 0; end < writer->count; ++end) {
      size = saturatingAdd(size, sizeInFile(&writer->entries[end].tensor));
      if (size > maxShardSize && end > first)
        break;
    }
    if (!openShard(writer, first, end - first))
      return false;
  }
  return true;
}

void writerSpare(ParameterWriter *writer, const FileId *inputs) {
  for (ptrdiff_t i = 0; i < arrlen(inputs); ++i)
    arrput(writer->inputs, fileIdCopy(&inputs[i]));
}

ParameterWriter *writerOpenWithShardSize(const char *path, const ParameterLayout *parameters,
                                         size_t count, PrerunParameterStore source,
                                         int64_t maxShardSize, MlirLocation location) {
  ParameterWriter *writer = allocate(1, sizeof(ParameterWriter));
  writer->path = refToText(ref(path));
  writer->source = source;
  writer->location = location;
  writer->count = count;
  writer->entries = allocate(count, sizeof(SafetensorsEntry));
  writer->progress = allocate(count, sizeof(Progress));
  pthread_mutex_init(&writer->mutex, NULL);
  writerSpare(writer, storeFiles(source));
  if (checkOutputExtension(path, location) && resolveTarget(writer) &&
      takeEntries(writer, parameters) && openShards(writer, maxShardSize))
    return writer;
  writerDiscard(writer);
  return NULL;
}

ParameterWriter *writerOpen(const char *path, const ParameterLayout *parameters, size_t count,
                            PrerunParameterStore source, MlirLocation location) {
  return writerOpenWithShardSize(path, parameters, count, source, PRERUN_DEFAULT_SHARD_SIZE,
                                 location);
}

/// Writes elements that lie within one group, and keeps the others of that group.
static int patchGroup(ParameterWriter *writer, const StagedFile *file,
                      const SafetensorsEntry *entry, int64_t first, const char *data,
                      int64_t count) {
  unsigned bits = prerunDataTypeGetBitWidth(entry->tensor.dataType);
  int64_t offset = entry->begin + first / PACKED_GROUP * (PACKED_GROUP * bits / 8);
  size_t size = (size_t)minInt(PACKED_GROUP * bits / 8, entry->end - offset);
  char packed[PACKED_GROUP] = {0}, elements[PACKED_GROUP];
  pthread_mutex_lock(&writer->mutex);
  int error = stagedFileRead(file, offset, packed, size);
  unpackBits(elements, packed, PACKED_GROUP, bits);
  memcpy(elements + first % PACKED_GROUP, data, (size_t)count);
  packBits(packed, elements, PACKED_GROUP, bits);
  if (!error)
    error = stagedFileWrite(file, offset, packed, size);
  pthread_mutex_unlock(&writer->mutex);
  return error;
}

static int writePacked(ParameterWriter *writer, const StagedFile *file,
                       const SafetensorsEntry *entry, int64_t first, const char *data,
                       int64_t count) {
  PrerunDataType type = entry->tensor.dataType;
  int error = 0;
  for (int64_t run; count > 0 && !error; first += run, data += run, count -= run) {
    if (first % PACKED_GROUP || count < PACKED_GROUP) {
      run = minInt(count, PACKED_GROUP - first % PACKED_GROUP);
      error = patchGroup(writer, file, entry, first, data, run);
    } else {
      char packed[PACKED_CHUNK];
      run = minInt(count - count % PACKED_GROUP, PACKED_CHUNK);
      packBits(packed, data, (size_t)run, prerunDataTypeGetBitWidth(type));
      error = stagedFileWrite(file, entry->begin + safetensorsByteSize(type, first), packed,
                              (size_t)safetensorsByteSize(type, run));
    }
  }
  return error;
}

bool writerWrite(ParameterWriter *writer, size_t index, int64_t offset, const void *data,
                 size_t size) {
  if (atomic_load(&writer->error))
    return false;
  const SafetensorsEntry *entry = &writer->entries[index];
  const StagedFile *file = &writer->shards[writer->progress[index].shard];
  int error, none = 0;
  if (offset < 0 || saturatingAdd(offset, (int64_t)size) > tensorByteSize(&entry->tensor))
    error = ERANGE;
  else if (dataTypePacks(entry->tensor.dataType))
    error = writePacked(writer, file, entry, offset, data, (int64_t)size);
  else
    error = stagedFileWrite(file, entry->begin + offset, data, size);
  if (error)
    atomic_compare_exchange_strong(&writer->error, &none, error);
  else
    atomic_fetch_add(&writer->progress[index].bytesWritten, (int64_t)size);
  return !error;
}

void writerPrepare(ParameterWriter *writer, size_t index, int64_t offset, size_t size) {
  const SafetensorsEntry *entry = &writer->entries[index];
  if (!dataTypePacks(entry->tensor.dataType))
    stagedFilePrepare(&writer->shards[writer->progress[index].shard], entry->begin + offset, size);
}

/// Takes the writer's shards and inputs.
static Checkpoint *takeCheckpoint(ParameterWriter *writer) {
  json_t *shardOfTensor = json_object(), *metadata = json_object();
  json_int_t bytes = 0, elements = 0;
  for (size_t i = 0; i < writer->count; ++i) {
    const SafetensorsEntry *entry = &writer->entries[i];
    json_object_set_new(shardOfTensor, entry->name,
                        json_integer((json_int_t)writer->progress[i].shard));
    bytes += entry->end - entry->begin;
    elements += prerunTensorGetNumElements(&entry->tensor);
  }
  json_object_update(metadata, storeIndexMetadata(writer->source));
  json_object_set_new(metadata, "total_size", json_integer(bytes));
  if (json_object_get(metadata, "total_parameters"))
    json_object_set_new(metadata, "total_parameters", json_integer(elements));
  Checkpoint *checkpoint = allocate(1, sizeof(Checkpoint));
  *checkpoint = (Checkpoint){.indexPath = refToText(ref(writer->target)),
                             .shards = writer->shards,
                             .metadata = metadata,
                             .shardOfTensor = shardOfTensor,
                             .inputs = writer->inputs};
  writer->shards = NULL;
  writer->inputs = NULL;
  return checkpoint;
}

static bool submit(ParameterWriter *writer) {
  int error = atomic_load(&writer->error);
  if (error)
    return cannotWrite(writer, strerror(error));
  for (size_t i = 0; i < writer->count; ++i)
    if (atomic_load(&writer->progress[i].bytesWritten) < tensorByteSize(&writer->entries[i].tensor))
      return cannotWriteEntry(writer, i, "was not written in full");
  Output *output = outputCreate(OUTPUT_EXPORT, writer->path, writer->target);
  if (isSharded(writer))
    output->checkpoint = takeCheckpoint(writer);
  else
    output->file = arrpop(writer->shards);
  return transactionAdd(output, writer->location);
}

bool writerCommit(ParameterWriter *writer) {
  bool succeeded = submit(writer);
  writerDiscard(writer);
  return succeeded;
}
