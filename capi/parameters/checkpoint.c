// Only one rename is atomic, so the index's is the moment of change, and the new shards must by
// then lie under names that nothing else has. Once the earlier shards are gone, hard links and a
// second index move the new ones to the usual names.

#include "capi/parameters/checkpoint.h"

#include "capi/parameters/safetensors.h"
#include "capi/parameters/shard_index.h"

#include <errno.h>
#include <fnmatch.h>
#include <unistd.h>

#define SHARD_SUFFIX ".safetensors"
#define FIVE_DIGITS "[0-9][0-9][0-9][0-9][0-9]"

/// The path of `name` in the resolved folder of the index.
static char *pathInFolder(const char *indexPath, const char *name) {
  char *beside = pathBeside(indexPath, "."), *folder = pathResolve(beside);
  char *path = pathBeside(folder, name);
  free(folder);
  free(beside);
  return path;
}

/// The index's path without its suffixes.
static char *stemOf(const char *indexPath) {
  char *stem = pathInFolder(indexPath, pathFileName(indexPath));
  stem[strlen(stem) - strlen(INDEX_SUFFIX)] = '\0';
  if (pathEndsWith(stem, SHARD_SUFFIX))
    stem[strlen(stem) - strlen(SHARD_SUFFIX)] = '\0';
  return stem;
}

/// The shards' paths under a naming, of which 0 is the usual one. Free them with pathsFree.
static char **shardPaths(const Checkpoint *checkpoint, unsigned naming) {
  char *stem = stemOf(checkpoint->indexPath), *tag = naming ? formatText(".%u", naming) : NULL;
  char **paths = NULL;
  for (size_t i = 0, count = arrlenu(checkpoint->shards); i < count; ++i)
    arrput(paths,
           formatText("%s-%05zu-of-%05zu%s" SHARD_SUFFIX, stem, i + 1, count, tag ? tag : ""));
  free(tag);
  free(stem);
  return paths;
}

static void pathsFree(char **paths) {
  for (ptrdiff_t i = 0; i < arrlen(paths); ++i)
    free(paths[i]);
  arrfree(paths);
}

bool checkpointMayName(const char *indexPath, const char *path) {
  char *stem = stemOf(indexPath);
  bool matches = refStartsWith(ref(path), stem) &&
                 fnmatch("-" FIVE_DIGITS "-of-" FIVE_DIGITS "?(.+([0-9]))" SHARD_SUFFIX,
                         path + strlen(stem), FNM_EXTMATCH) == 0;
  free(stem);
  return matches;
}

FileId *checkpointListShards(const char *indexPath) {
  const MlirLocation silent = {NULL};
  struct stat status;
  Buffer *file = fileMap(indexPath, &status, silent);
  json_t *index = file ? shardIndexParse(bufferBytes(file), indexPath, silent) : NULL;
  json_t *seen = json_object(), *value;
  FileId *shards = NULL;
  const char *name;
  json_object_foreach (json_object_get(index, INDEX_MAP_KEY), name, value) {
    if (json_object_get(seen, json_string_value(value)))
      continue;
    json_object_set_new(seen, json_string_value(value), json_true());
    FileId shard = {.path = pathInFolder(indexPath, json_string_value(value))};
    if (stat(shard.path, &shard.status) != 0)
      shard.status = (struct stat){0};
    arrput(shards, shard);
  }
  json_decref(seen);
  json_decref(index);
  bufferRelease(file);
  return shards;
}

static bool namingIsFree(const Checkpoint *checkpoint, unsigned naming) {
  char **paths = shardPaths(checkpoint, naming);
  bool isFree = true;
  for (ptrdiff_t i = 0; isFree && i < arrlen(paths); ++i) {
    struct stat status;
    isFree = lstat(paths[i], &status) != 0 && !fileIdsContain(checkpoint->earlierShards, paths[i]);
  }
  pathsFree(paths);
  return isFree;
}

static void removeFiles(char *const *paths, size_t count) {
  for (size_t i = 0; i < count; ++i)
    unlink(paths[i]);
}

/// Null if the shards' names are not UTF-8.
static char *printIndex(const Checkpoint *checkpoint, char *const *paths) {
  json_t *map = json_object(), *position;
  const char *name;
  bool isComplete = true;
  json_object_foreach (checkpoint->shardOfTensor, name, position) {
    const char *shard = pathFileName(paths[json_integer_value(position)]);
    isComplete &= json_object_set_new(map, name, json_string(shard)) == 0;
  }
  json_t *index =
      json_pack("{s:O, s:o}", INDEX_METADATA_KEY, checkpoint->metadata, INDEX_MAP_KEY, map);
  char *text = isComplete ? json_dumps(index, JSON_INDENT(2)) : NULL;
  json_decref(index);
  return text;
}

static int stageIndex(const Checkpoint *checkpoint, char *const *paths, StagedFile *file,
                      bool syncs) {
  char *text = printIndex(checkpoint, paths);
  if (!text)
    return EILSEQ;
  size_t size = strlen(text) + 1;
  text[size - 1] = '\n';
  int error = size > SAFETENSORS_MAX_HEADER
                  ? EFBIG
                  : stagedFileCreate(file, checkpoint->indexPath, (int64_t)size);
  if (!error)
    error = stagedFileWrite(file, 0, text, size);
  if (!error && syncs) {
    // The shards' names must reach the disk before an index that lists them.
    syncFolderOf(checkpoint->indexPath);
    error = fileSync(file->descriptor);
  }
  free(text);
  return error;
}

int checkpointPlaceShards(Checkpoint *checkpoint, StagedFile *index, bool syncs) {
  checkpoint->earlierShards = checkpointListShards(checkpoint->indexPath);
  while (!namingIsFree(checkpoint, checkpoint->naming))
    ++checkpoint->naming;
  char **paths = shardPaths(checkpoint, checkpoint->naming);
  int error = 0;
  for (ptrdiff_t i = 0; !error && i < arrlen(paths); ++i) {
    error = stagedFilePublish(&checkpoint->shards[i], paths[i]);
    checkpoint->numPlaced += !error;
  }
  if (!error)
    error = stageIndex(checkpoint, paths, index, syncs);
  pathsFree(paths);
  return error;
}

void checkpointRemoveShards(Checkpoint *checkpoint) {
  char **paths = shardPaths(checkpoint, checkpoint->naming);
  removeFiles(paths, (size_t)minInt((int64_t)checkpoint->numPlaced, arrlen(paths)));
  pathsFree(paths);
}

/// Where this fails, the checkpoint is whole under the names that it has.
static void takeUsualNames(const Checkpoint *checkpoint, bool syncs) {
  char **current = shardPaths(checkpoint, checkpoint->naming), **usual = shardPaths(checkpoint, 0);
  size_t linked = 0;
  while (linked < arrlenu(usual) && linked < arrlenu(current) &&
         link(current[linked], usual[linked]) == 0)
    ++linked;
  StagedFile index = {.descriptor = -1};
  bool isMoved = linked == arrlenu(usual) && stageIndex(checkpoint, usual, &index, syncs) == 0 &&
                 stagedFilePublish(&index, checkpoint->indexPath) == 0;
  if (isMoved && syncs)
    syncFolderOf(checkpoint->indexPath);
  removeFiles(isMoved ? current : usual, linked);
  stagedFileDrop(&index);
  pathsFree(usual);
  pathsFree(current);
}

void checkpointFinish(Checkpoint *checkpoint, bool syncs) {
  // Shards under other names may belong to another index as well, so they stay.
  for (ptrdiff_t i = 0; i < arrlen(checkpoint->earlierShards); ++i) {
    const char *path = checkpoint->earlierShards[i].path;
    if (checkpointMayName(checkpoint->indexPath, path) && !fileIdsContain(checkpoint->inputs, path))
      unlink(path);
  }
  if (checkpoint->naming != 0)
    takeUsualNames(checkpoint, syncs);
}

void checkpointDestroy(Checkpoint *checkpoint) {
  if (!checkpoint)
    return;
  for (ptrdiff_t i = 0; i < arrlen(checkpoint->shards); ++i)
    stagedFileDrop(&checkpoint->shards[i]);
  arrfree(checkpoint->shards);
  json_decref(checkpoint->metadata);
  json_decref(checkpoint->shardOfTensor);
  fileIdsFree(checkpoint->inputs);
  fileIdsFree(checkpoint->earlierShards);
  free(checkpoint->indexPath);
  free(checkpoint);
}
