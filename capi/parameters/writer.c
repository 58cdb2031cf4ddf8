#include "capi/parameters/writer.h"

#include "capi/core/narrow.h"
#include "capi/core/tensor.h"
#include "capi/parameters/fingerprint.h"
#include "capi/parameters/kernel_copy.h"
#include "capi/parameters/safetensors.h"
#include "capi/parameters/shard_index.h"
#include "capi/parameters/store.h"
#include "capi/parameters/transaction.h"

#include <errno.h>
#include <jansson.h>
#include <pthread.h>

/// Four elements of any packed type fill whole bytes.
enum { PACKED_GROUP = 4, PACKED_CHUNK = 1 << 16 };

/// The fingerprint's sample of a tensor, which is taken as its bytes pass.
typedef struct {
  int64_t starts[SAMPLE_RUNS];
  char runs[SAMPLE_RUNS][SAMPLE_RUN_BYTES];
} Sample;

typedef struct {
  /// The data type in the file, and the shape.
  PrerunTensor tensor;
  /// Counted in the host layout, before any packing.
  _Atomic int64_t bytesWritten;
  /// Null for a tensor that may be written in a batch.
  Sample *sample;
} PendingTensor;

struct ParameterWriter {
  /// Null once it has been handed to the transaction.
  Output *output;
  MlirLocation location;
  PrerunParameterStore source;
  /// The output's checkpoint. While it is written, a single file is its only shard.
  Checkpoint *checkpoint;
  /// Parallel to the tensors of the checkpoint's listing.
  PendingTensor *pending;
  size_t count;
  /// The first errno value of a write.
  atomic_int error;
  /// Guards the bytes of a packed type that two writes share.
  pthread_mutex_t mutex;
};

static PrerunDataType typeInFile(PrerunDataType type) {
  return type == PRERUN_INDEX ? PRERUN_INT64 : type;
}

static int64_t sizeInFile(const PrerunTensor *tensor) {
  return safetensorsByteSize(dataTypeBitsInFile(tensor->dataType),
                             prerunTensorGetNumElements(tensor));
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
  return safetensorsAcceptsName(name.data, name.length);
}

void writerDiscard(ParameterWriter *writer) {
  if (!writer)
    return;
  outputDestroy(writer->output);
  pthread_mutex_destroy(&writer->mutex);
  for (size_t i = 0; i < writer->count; ++i)
    free(writer->pending[i].sample);
  free(writer->pending);
  free(writer);
}

static Status cannotWrite(const ParameterWriter *writer, const char *reason) {
  return errorAt(writer->location, "cannot write parameter file '%s': %s", writer->output->path,
                 reason);
}

static const TensorEntry *entryAt(const ParameterWriter *writer, size_t index) {
  return &writer->checkpoint->listing.tensors[index];
}

static Status cannotWriteEntry(const ParameterWriter *writer, size_t index, const char *problem) {
  char *type = tensorToText(&writer->pending[index].tensor);
  errorAt(writer->location, "cannot write parameter file '%s': tensor '%s' (%s) %s",
          writer->output->path, entryAt(writer, index)->name, type, problem);
  free(type);
  return STATUS_ERROR;
}

static bool isSharded(const ParameterWriter *writer) {
  return pathEndsWith(writer->output->path, INDEX_SUFFIX);
}

static Status resolveTarget(ParameterWriter *writer) {
  const char *path = writer->output->path;
  struct stat status;
  bool exists = lstat(path, &status) == 0;
  if (!exists && (errno != ENOENT || !*pathFileName(path)))
    return cannotWrite(writer, strerror(errno));
  if (exists && (stat(path, &status) != 0 || !S_ISREG(status.st_mode)))
    return cannotWrite(writer, "it exists and is not a regular file");
  if (fileIdsContain(writer->checkpoint->inputs, path))
    return cannotWrite(writer, "it is one of the input files");
  if (!isSharded(writer) && pathEndsWith(path, ".json"))
    return cannotWrite(writer, "the name of a shard index must end in '" INDEX_SUFFIX "'");
  // A single file is written through a symbolic link. An index has to stay beside its shards.
  char *target = exists && !isSharded(writer) ? realpath(path, NULL) : duplicateText(path);
  writer->output->target = target;
  return target ? STATUS_OK : cannotWrite(writer, strerror(errno));
}

static Sample *sampleCreate(int64_t size) {
  Sample *sample = allocate(1, sizeof(Sample));
  for (int run = 0; run < SAMPLE_RUNS; ++run)
    sample->starts[run] = sampleRunStart(size, run);
  return sample;
}

static void sampleTake(Sample *sample, int64_t offset, const char *data, size_t size) {
  for (int run = 0; sample && run < SAMPLE_RUNS; ++run) {
    int64_t start = sample->starts[run], first = maxInt(start, offset);
    int64_t end = minInt(start + SAMPLE_RUN_BYTES, offset + (int64_t)size);
    if (first < end)
      memcpy(sample->runs[run] + (first - start), data + (first - offset), (size_t)(end - first));
  }
}

/// Checks the parameters and lists them in the checkpoint, each with its size but not yet its
/// place.
static Status listTensors(ParameterWriter *writer, const ParameterLayout *parameters) {
  for (size_t i = 0; i < writer->count; ++i) {
    PrerunTensor *tensor = &writer->pending[i].tensor;
    *tensor = parameters[i].tensor;
    tensor->dataType = typeInFile(tensor->dataType);
    TensorEntry entry = {.name = refToText(parameters[i].name),
                         .dtype = prerunDataTypeGetSafetensorsName(tensor->dataType).data,
                         .bits = dataTypeBitsInFile(tensor->dataType),
                         .end = sizeInFile(tensor)};
    for (int d = 0; d < tensor->rank; ++d)
      arrput(entry.shape, tensor->shape[d]);
    arrput(writer->checkpoint->listing.tensors, entry);
    if (!writerAcceptsName(parameters[i].name))
      return cannotWriteEntry(writer, i, "has a name that safetensors does not allow");
    if (!writerAcceptsTensor(tensor))
      return cannotWriteEntry(writer, i, "has a type or size that safetensors cannot hold");
    if (entry.end > LARGEST_BATCHED_TENSOR)
      writer->pending[i].sample = sampleCreate(entry.end);
  }
  const TensorEntry *repeated = findRepeatedName(writer->checkpoint->listing.tensors);
  return repeated ? cannotWriteEntry(writer, (size_t)(repeated - entryAt(writer, 0)),
                                     "has the name of another")
                  : STATUS_OK;
}

static Status openShard(ParameterWriter *writer, TensorEntry *entries, size_t count) {
  Checkpoint *checkpoint = writer->checkpoint;
  size_t headerSize;
  char *header = safetensorsLayOut(entries, count, checkpoint->listing.metadata, &headerSize);
  if (!header)
    return cannotWrite(writer, "its header or its data would be past the format's limit");
  int64_t size = (int64_t)headerSize;
  for (size_t i = 0; i < count; ++i) {
    size = maxInt(size, entries[i].end);
    entries[i].file = arrlenu(checkpoint->shards);
  }
  StagedFile *shard = arraddnptr(checkpoint->shards, 1);
  int error = stagedFileCreate(shard, writer->output->target, size);
  if (!error)
    error = stagedFileWrite(shard, 0, header, headerSize);
  free(header);
  return error ? cannotWrite(writer, strerror(error)) : STATUS_OK;
}

static Status openShards(ParameterWriter *writer, int64_t maxShardSize) {
  TensorEntry *entries = writer->checkpoint->listing.tensors;
  if (!isSharded(writer))
    return openShard(writer, entries, writer->count);
  for (size_t first = 0, end = 0; first < writer->count; first = end) {
    for (int64_t size = 0; end < writer->count; ++end) {
      size = saturatingAdd(size, sizeInFile(&writer->pending[end].tensor));
      if (size > maxShardSize && end > first)
        break;
    }
    TRY(openShard(writer, entries + first, end - first));
  }
  return STATUS_OK;
}

void writerSpare(ParameterWriter *writer, const FileId *inputs) {
  for (ptrdiff_t i = 0; i < arrlen(inputs); ++i)
    arrput(writer->checkpoint->inputs, fileIdCopy(&inputs[i]));
}

/// Takes over `changes`.
static void overrideMetadata(char **metadata, json_t *changes) {
  json_t *all = json_loads(*metadata, JSON_ALLOW_NUL, NULL), *value;
  const char *key;
  json_object_foreach (changes, key, value)
    if (json_is_null(value))
      json_object_del(all, key);
    else
      json_object_set(all, key, value);
  free(*metadata);
  *metadata = json_dumps(all, 0);
  json_decref(changes);
  json_decref(all);
}

ParameterWriter *writerOpen(const char *path, const ParameterLayout *parameters, size_t count,
                            PrerunParameterStore source, WriterOptions options,
                            MlirLocation location) {
  ParameterWriter *writer = allocate(1, sizeof(ParameterWriter));
  writer->output = outputCreate(OUTPUT_EXPORT, path, NULL);
  writer->location = location;
  writer->source = source;
  writer->checkpoint = &writer->output->checkpoint;
  writer->pending = allocate(count, sizeof(PendingTensor));
  writer->count = count;
  storeCopyMetadata(source, &writer->checkpoint->listing);
  overrideMetadata(&writer->checkpoint->listing.metadata, json_loads(options.metadata, 0, NULL));
  pthread_mutex_init(&writer->mutex, NULL);
  writerSpare(writer, storeFiles(source));
  if (isOk(checkOutputExtension(path, location)) && isOk(resolveTarget(writer)) &&
      isOk(listTensors(writer, parameters)) && isOk(openShards(writer, options.maxShardSize)))
    return writer;
  writerDiscard(writer);
  return NULL;
}

/// Writes elements that lie within one group, and keeps the others of that group.
static int patchGroup(ParameterWriter *writer, const TensorEntry *entry, int64_t first,
                      const char *data, int64_t count) {
  const StagedFile *file = &writer->checkpoint->shards[entry->file];
  int64_t groupSize = PACKED_GROUP * entry->bits / 8;
  int64_t offset = entry->begin + first / PACKED_GROUP * groupSize;
  size_t size = (size_t)minInt(groupSize, entry->end - offset);
  char packed[PACKED_GROUP] = {0}, elements[PACKED_GROUP];
  pthread_mutex_lock(&writer->mutex);
  int error = stagedFileRead(file, offset, packed, size);
  unpackBits(elements, packed, PACKED_GROUP, entry->bits);
  memcpy(elements + first % PACKED_GROUP, data, (size_t)count);
  packBits(packed, elements, PACKED_GROUP, entry->bits);
  if (!error)
    error = stagedFileWrite(file, offset, packed, size);
  pthread_mutex_unlock(&writer->mutex);
  return error;
}

static int writePacked(ParameterWriter *writer, const TensorEntry *entry, int64_t first,
                       const char *data, int64_t count) {
  int error = 0;
  for (int64_t run; count > 0 && !error; first += run, data += run, count -= run) {
    if (first % PACKED_GROUP || count < PACKED_GROUP) {
      run = minInt(count, PACKED_GROUP - first % PACKED_GROUP);
      error = patchGroup(writer, entry, first, data, run);
    } else {
      char packed[PACKED_CHUNK];
      run = minInt(count - count % PACKED_GROUP, PACKED_CHUNK);
      packBits(packed, data, (size_t)run, entry->bits);
      error = stagedFileWrite(&writer->checkpoint->shards[entry->file],
                              entry->begin + safetensorsByteSize(entry->bits, first), packed,
                              (size_t)safetensorsByteSize(entry->bits, run));
    }
  }
  return error;
}

static int writeBytes(const ParameterWriter *writer, const TensorEntry *entry, int64_t offset,
                      const char *data, size_t size) {
  const StagedFile *file = &writer->checkpoint->shards[entry->file];
  int64_t inputOffset;
  const FileId *input =
      size < SMALLEST_KERNEL_COPY ? NULL : storeFindFile(writer->source, data, &inputOffset);
  return input ? stagedFileCopy(file, entry->begin + offset, data, size, input, inputOffset)
               : stagedFileWrite(file, entry->begin + offset, data, size);
}

/// Keeps the first error.
static int noteError(ParameterWriter *writer, int error) {
  int none = 0;
  if (error)
    atomic_compare_exchange_strong(&writer->error, &none, error);
  return error;
}

static void noteWritten(PendingTensor *pending, int64_t offset, const char *data, size_t size) {
  sampleTake(pending->sample, offset, data, size);
  atomic_fetch_add(&pending->bytesWritten, (int64_t)size);
}

int writerWrite(ParameterWriter *writer, size_t index, int64_t offset, const void *data,
                size_t size) {
  int error = atomic_load(&writer->error);
  if (error)
    return error;
  const TensorEntry *entry = entryAt(writer, index);
  PendingTensor *pending = &writer->pending[index];
  if (offset < 0 || saturatingAdd(offset, (int64_t)size) > tensorByteSize(&pending->tensor))
    error = ERANGE;
  else if (entry->bits < 8)
    error = writePacked(writer, entry, offset, data, (int64_t)size);
  else
    error = writeBytes(writer, entry, offset, data, size);
  if (!error)
    noteWritten(pending, offset, data, size);
  return noteError(writer, error);
}

static int compareByPlace(const void *first, const void *second) {
  const TensorEntry *a = *(const TensorEntry *const *)first,
                    *b = *(const TensorEntry *const *)second;
  if (a->file != b->file)
    return a->file < b->file ? -1 : 1;
  return (a->begin > b->begin) - (a->begin < b->begin);
}

/// Writes as many of the entries as adjoin and fit, and returns their number.
static size_t writeAdjoining(ParameterWriter *writer, const TensorEntry *const *entries,
                             size_t count, const char *const *data) {
  char block[4 * LARGEST_BATCHED_TENSOR];
  size_t size = 0, i = 0;
  for (; i < count; ++i) {
    size_t index = (size_t)(entries[i] - entryAt(writer, 0));
    size_t own = (size_t)(entries[i]->end - entries[i]->begin);
    assert(own <= LARGEST_BATCHED_TENSOR);
    if (entries[i]->file != entries[0]->file ||
        entries[i]->begin != entries[0]->begin + (int64_t)size || size + own > sizeof block)
      break;
    memcpy(block + size, data[index], own);
    size += own;
    writer->pending[index].bytesWritten += (int64_t)own;
  }
  noteError(writer, stagedFileWrite(&writer->checkpoint->shards[entries[0]->file],
                                    entries[0]->begin, block, size));
  return i;
}

void writerWriteBatch(ParameterWriter *writer, const char *const *data) {
  const TensorEntry **entries = allocate(writer->count, sizeof(TensorEntry *));
  size_t count = 0;
  for (size_t i = 0; i < writer->count; ++i)
    if (data[i] && entryAt(writer, i)->bits < 8)
      writerWrite(writer, i, 0, data[i], (size_t)tensorByteSize(&writer->pending[i].tensor));
    else if (data[i])
      entries[count++] = entryAt(writer, i);
  qsort(entries, count, sizeof(TensorEntry *), compareByPlace);
  for (size_t done = 0; done < count && !writer->error;)
    done += writeAdjoining(writer, entries + done, count - done, data);
  free(entries);
}

/// Null for packed elements too, which the file does not hold as memory does.
static OutputMapping *mappingOf(const ParameterWriter *writer, size_t index) {
  const TensorEntry *entry = entryAt(writer, index);
  return entry->bits < 8 ? NULL : writer->checkpoint->shards[entry->file].mapping;
}

void writerPrepare(ParameterWriter *writer, size_t index, int64_t offset, size_t size) {
  if (mappingOf(writer, index))
    outputMappingPrefault(mappingOf(writer, index), entryAt(writer, index)->begin + offset, size);
}

char *writerMemory(const ParameterWriter *writer, size_t index) {
  const OutputMapping *mapping = mappingOf(writer, index);
  return mapping ? outputMappingData(mapping) + entryAt(writer, index)->begin : NULL;
}

int writerBeginInPlace(ParameterWriter *writer, size_t index, int64_t offset, size_t size) {
  return noteError(writer, outputMappingBegin(mappingOf(writer, index),
                                              entryAt(writer, index)->begin + offset, size));
}

void writerEndInPlace(ParameterWriter *writer, size_t index, int64_t offset, size_t size) {
  noteWritten(&writer->pending[index], offset, writerMemory(writer, index) + offset, size);
  outputMappingEnd(mappingOf(writer, index), entryAt(writer, index)->begin + offset, size);
}

size_t writerShardOf(const ParameterWriter *writer, size_t index) {
  return entryAt(writer, index)->file;
}

int64_t writerElementsBefore(const ParameterWriter *writer, size_t index) {
  const TensorEntry *entry = entryAt(writer, index);
  return entry->bits < 8 ? 0 : entry->begin / (entry->bits / 8);
}

uint64_t writerHashSample(const ParameterWriter *writer, size_t index) {
  const Sample *sample = writer->pending[index].sample;
  return hashSample(sample->runs[0], sizeof sample->runs);
}

void writerReplaceMetadata(ParameterWriter *writer, const char *key, const char *text) {
  ParameterListing *listing = &writer->checkpoint->listing;
  overrideMetadata(&listing->metadata, json_pack("{ss}", key, text));
  for (size_t first = 0, end = 0; first < writer->count && !writer->error; first = end) {
    TensorEntry *entries = listing->tensors + first;
    while (end < writer->count && listing->tensors[end].file == entries->file)
      ++end;
    int64_t begin = entries->begin;
    size_t size;
    char *header = safetensorsLayOut(entries, end - first, listing->metadata, &size);
    const StagedFile *shard = &writer->checkpoint->shards[entries->file];
    noteError(writer,
              header && entries->begin == begin ? stagedFileWrite(shard, 0, header, size) : ERANGE);
    free(header);
  }
}

static Status submit(ParameterWriter *writer) {
  int error = atomic_load(&writer->error);
  if (error)
    return cannotWrite(writer, strerror(error));
  for (size_t i = 0; i < writer->count; ++i)
    if (atomic_load(&writer->pending[i].bytesWritten) < tensorByteSize(&writer->pending[i].tensor))
      return cannotWriteEntry(writer, i, "was not written in full");
  Output *output = writer->output;
  if (isSharded(writer))
    output->checkpoint.path = output->target;
  else
    output->file = arrpop(output->checkpoint.shards);
  writer->output = NULL;
  return transactionAdd(output, writer->location);
}

Status writerCommit(ParameterWriter *writer) {
  Status status = submit(writer);
  writerDiscard(writer);
  return status;
}
