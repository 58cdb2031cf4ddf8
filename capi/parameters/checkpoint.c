// Only one rename is atomic, so the index's is the moment of change, and the new shards must by
// then lie under names that nothing else has. Once the earlier shards are gone, hard links and a
// second index move the new ones to the usual names.

#include "capi/parameters/checkpoint.h"

#include "capi/parameters/shard_index.h"
#include "capi/parameters/store.h"

#include <errno.h>
#include <fnmatch.h>
#include <unistd.h>

#define SHARD_SUFFIX ".safetensors"
#define FIVE_DIGITS "[0-9][0-9][0-9][0-9][0-9]"

typedef struct {
  const char *indexPath;
  /// The index's path without its suffixes.
  char *stem;
  Shard *shards;
  size_t numShards;
  PrerunParameterStore source;
} Checkpoint;

static char *stemOf(const char *indexPath) {
  char *stem = refToText(mlirStringRefCreate(indexPath, strlen(indexPath) - strlen(INDEX_SUFFIX)));
  if (pathEndsWith(stem, SHARD_SUFFIX))
    stem[strlen(stem) - strlen(SHARD_SUFFIX)] = '\0';
  return stem;
}

/// Naming 0 is the usual one. The caller frees the path.
static char *shardPath(const Checkpoint *checkpoint, unsigned naming, size_t shard) {
  char *tag = naming ? formatText(".%u", naming) : NULL;
  char *path = formatText("%s-%05zu-of-%05zu%s" SHARD_SUFFIX, checkpoint->stem, shard + 1,
                          checkpoint->numShards, tag ? tag : "");
  free(tag);
  return path;
}

/// Whether shardPath could have given `path`, for any number of shards.
static bool isShardPath(const Checkpoint *checkpoint, const char *path) {
  return refStartsWith(ref(path), checkpoint->stem) &&
         fnmatch("-" FIVE_DIGITS "-of-" FIVE_DIGITS "?(.+([0-9]))" SHARD_SUFFIX,
                 path + strlen(checkpoint->stem), FNM_EXTMATCH) == 0;
}

/// The shards that the index now on disk names, as the keys of an object.
static json_t *readEarlierShards(const char *indexPath) {
  const MlirLocation silent = {NULL};
  struct stat status;
  Buffer *file = fileMap(indexPath, &status, silent);
  json_t *index = file ? shardIndexParse(bufferBytes(file), indexPath, silent) : NULL;
  json_t *shards = json_object(), *shard;
  const char *name;
  json_object_foreach (json_object_get(index, INDEX_MAP_KEY), name, shard)
    json_object_set_new(shards, json_string_value(shard), json_true());
  json_decref(index);
  bufferRelease(file);
  return shards;
}

static bool namingIsFree(const Checkpoint *checkpoint, unsigned naming, const json_t *earlier) {
  bool isFree = true;
  for (size_t i = 0; isFree && i < checkpoint->numShards; ++i) {
    char *path = shardPath(checkpoint, naming, i);
    struct stat status;
    isFree = lstat(path, &status) != 0 && !json_object_get(earlier, pathFileName(path));
    free(path);
  }
  return isFree;
}

static void removeShards(const Checkpoint *checkpoint, unsigned naming, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    char *path = shardPath(checkpoint, naming, i);
    unlink(path);
    free(path);
  }
}

/// Shards under other names may belong to another index as well, so they stay.
static void removeEarlierShards(const Checkpoint *checkpoint, json_t *earlier) {
  const char *name;
  json_t *unused;
  json_object_foreach (earlier, name, unused) {
    char *path = pathBeside(checkpoint->indexPath, name);
    if (isShardPath(checkpoint, path) && !storeReadsFile(checkpoint->source, path))
      unlink(path);
    free(path);
  }
}

/// Null if the shards' names are not UTF-8.
static json_t *buildIndex(const Checkpoint *checkpoint, unsigned naming) {
  json_t *map = json_object(), *metadata = json_object();
  json_int_t bytes = 0, elements = 0;
  bool isComplete = true;
  for (size_t i = 0; i < checkpoint->numShards; ++i) {
    const Shard *shard = &checkpoint->shards[i];
    char *path = shardPath(checkpoint, naming, i);
    for (size_t j = 0; j < shard->numEntries; ++j) {
      const SafetensorsEntry *entry = &shard->entries[j];
      isComplete &= json_object_set_new(map, entry->name, json_string(pathFileName(path))) == 0;
      bytes += entry->end - entry->begin;
      elements += prerunTensorGetNumElements(&entry->tensor);
    }
    free(path);
  }
  json_object_update(metadata, storeIndexMetadata(checkpoint->source));
  json_object_set_new(metadata, "total_size", json_integer(bytes));
  if (json_object_get(metadata, "total_parameters"))
    json_object_set_new(metadata, "total_parameters", json_integer(elements));
  json_t *index = json_pack("{s:o, s:o}", INDEX_METADATA_KEY, metadata, INDEX_MAP_KEY, map);
  if (isComplete)
    return index;
  json_decref(index);
  return NULL;
}

static int publishIndex(const Checkpoint *checkpoint, unsigned naming) {
  json_t *index = buildIndex(checkpoint, naming);
  char *text = json_dumps(index, JSON_INDENT(2));
  json_decref(index);
  if (!text)
    return EILSEQ;
  size_t size = strlen(text) + 1;
  text[size - 1] = '\n';
  StagedFile file = {.descriptor = -1};
  int error = size > SAFETENSORS_MAX_HEADER
                  ? EFBIG
                  : stagedFileCreate(&file, checkpoint->indexPath, (int64_t)size);
  if (!error)
    error = stagedFileWrite(&file, 0, text, size);
  if (!error)
    error = stagedFilePublish(&file, checkpoint->indexPath);
  stagedFileDrop(&file);
  free(text);
  return error;
}

/// Gives the shards the names of `naming`, then points the index at them. With `linkFrom` they
/// already lie under that naming.
static int publishUnder(const Checkpoint *checkpoint, unsigned naming, const unsigned *linkFrom) {
  int error = 0;
  size_t named = 0;
  while (!error && named < checkpoint->numShards) {
    char *path = shardPath(checkpoint, naming, named);
    if (linkFrom) {
      char *existing = shardPath(checkpoint, *linkFrom, named);
      error = link(existing, path) == 0 ? 0 : errno;
      free(existing);
    } else {
      error = stagedFilePublish(&checkpoint->shards[named].file, path);
    }
    free(path);
    named += !error;
  }
  if (!error)
    error = publishIndex(checkpoint, naming);
  if (error)
    removeShards(checkpoint, naming, named);
  return error;
}

int checkpointPublish(const char *indexPath, Shard *shards, PrerunParameterStore source) {
  Checkpoint checkpoint = {indexPath, stemOf(indexPath), shards, arrlenu(shards), source};
  json_t *earlier = readEarlierShards(indexPath);
  unsigned naming = 0;
  while (!namingIsFree(&checkpoint, naming, earlier))
    ++naming;
  int error = publishUnder(&checkpoint, naming, NULL);
  if (!error) {
    removeEarlierShards(&checkpoint, earlier);
    // Where this fails, the checkpoint is whole under the names that it has.
    if (naming != 0 && publishUnder(&checkpoint, 0, &naming) == 0)
      removeShards(&checkpoint, naming, checkpoint.numShards);
  }
  json_decref(earlier);
  free(checkpoint.stem);
  return error;
}
