// Several files cannot be renamed atomically, so the rename of the index is the one step that
// switches from the earlier checkpoint to the new one. To replace model-00001-of-00001.safetensors:
//
// 1. Publish the new shard under an unused name, model-00001-of-00001.1.safetensors.
// 2. Rename an index that lists that name over the earlier index, and remove the earlier shard.
// 3. Hard-link the new shard to the usual name, switch the index again, and remove the tagged name.

#include "capi/parameters/checkpoint.h"

#include "capi/parameters/safetensors.h"
#include "capi/parameters/shard_index.h"

#include <errno.h>
#include <fnmatch.h>
#include <unistd.h>

#define SHARD_SUFFIX ".safetensors"
#define FIVE_DIGITS "[0-9][0-9][0-9][0-9][0-9]"

/// The index's path without its suffixes.
static char *stemOf(const char *indexPath) {
  char *stem = pathResolveFolder(indexPath);
  stem[strlen(stem) - strlen(INDEX_SUFFIX)] = '\0';
  if (pathEndsWith(stem, SHARD_SUFFIX))
    stem[strlen(stem) - strlen(SHARD_SUFFIX)] = '\0';
  return stem;
}

/// The paths of the shards, with `tag` before the extension unless it is 0. For freeTextArray.
static char **nameShards(const Checkpoint *checkpoint, unsigned tag) {
  char *stem = stemOf(checkpoint->path), **paths = NULL;
  // With a precision of 0, printf prints nothing for the number 0.
  for (size_t i = 0, count = arrlenu(checkpoint->shards); i < count; ++i)
    arrput(paths, formatText("%s-%05zu-of-%05zu%s%.0u" SHARD_SUFFIX, stem, i + 1, count,
                             tag ? "." : "", tag));
  free(stem);
  return paths;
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
  MappedFile file = {.path = pathResolveFolder(indexPath)};
  char *error = mapFile(indexPath, &file), **names = error ? NULL : shardIndexListShards(&file);
  FileId *shards = NULL;
  for (ptrdiff_t i = 0; i < arrlen(names); ++i) {
    char *path = pathBeside(file.path, names[i]);
    arrput(shards, ((FileId){path, fileStatus(path)}));
  }
  freeTextArray(names);
  free(error);
  mappedFileClose(&file);
  return shards;
}

/// Whether no shard's path exists or is named by the earlier index.
static bool pathsAreUnused(const Checkpoint *checkpoint) {
  struct stat status;
  for (ptrdiff_t i = 0; i < arrlen(checkpoint->shardPaths); ++i)
    if (lstat(checkpoint->shardPaths[i], &status) == 0 ||
        fileIdsContain(checkpoint->earlierShards, checkpoint->shardPaths[i]))
      return false;
  return true;
}

static void removeFiles(char *const *paths, size_t count) {
  for (size_t i = 0; i < count; ++i)
    unlink(paths[i]);
}

static int stageIndex(const Checkpoint *checkpoint, char *const *paths, StagedFile *file,
                      bool syncs) {
  char *text = shardIndexPrint(&checkpoint->listing, paths);
  if (!text)
    return EILSEQ;
  size_t size = strlen(text) + 1;
  text[size - 1] = '\n';
  int error = size > SAFETENSORS_MAX_HEADER
                  ? EFBIG
                  : stagedFileCreate(file, checkpoint->path, (int64_t)size);
  if (!error)
    error = stagedFileWrite(file, 0, text, size);
  if (!error && syncs) {
    // The shards' names must reach the disk before an index that lists them.
    syncFolderOf(checkpoint->path);
    error = fileSync(file->descriptor);
  }
  free(text);
  return error;
}

int checkpointPlaceShards(Checkpoint *checkpoint, StagedFile *index, bool syncs) {
  checkpoint->earlierShards = checkpointListShards(checkpoint->path);
  checkpoint->shardPaths = nameShards(checkpoint, 0);
  while (!pathsAreUnused(checkpoint)) {
    freeTextArray(checkpoint->shardPaths);
    checkpoint->shardPaths = nameShards(checkpoint, ++checkpoint->tag);
  }
  for (size_t i = 0; i < arrlenu(checkpoint->shardPaths); checkpoint->numPlaced = ++i) {
    int error = stagedFilePublish(&checkpoint->shards[i], checkpoint->shardPaths[i]);
    if (error)
      return error;
  }
  return stageIndex(checkpoint, checkpoint->shardPaths, index, syncs);
}

void checkpointRemoveShards(Checkpoint *checkpoint) {
  removeFiles(checkpoint->shardPaths, checkpoint->numPlaced);
}

/// Step 3 above. If it fails, the checkpoint stays complete under its tagged names.
static void takeUsualNames(const Checkpoint *checkpoint, bool syncs) {
  char **current = checkpoint->shardPaths, **usual = nameShards(checkpoint, 0);
  size_t linked = 0;
  while (linked < arrlenu(usual) && link(current[linked], usual[linked]) == 0)
    ++linked;
  StagedFile index = {.descriptor = -1};
  bool isMoved = linked == arrlenu(usual) && stageIndex(checkpoint, usual, &index, syncs) == 0 &&
                 stagedFilePublish(&index, checkpoint->path) == 0;
  if (isMoved && syncs)
    syncFolderOf(checkpoint->path);
  removeFiles(isMoved ? current : usual, linked);
  stagedFileDrop(&index);
  freeTextArray(usual);
}

void checkpointFinish(Checkpoint *checkpoint, bool syncs) {
  // Shards under other names may belong to another index as well, so they stay.
  for (ptrdiff_t i = 0; i < arrlen(checkpoint->earlierShards); ++i) {
    const char *path = checkpoint->earlierShards[i].path;
    if (checkpointMayName(checkpoint->path, path) && !fileIdsContain(checkpoint->inputs, path))
      unlink(path);
  }
  if (checkpoint->tag != 0)
    takeUsualNames(checkpoint, syncs);
}

void checkpointFree(Checkpoint *checkpoint) {
  for (ptrdiff_t i = 0; i < arrlen(checkpoint->shards); ++i)
    stagedFileDrop(&checkpoint->shards[i]);
  arrfree(checkpoint->shards);
  listingFree(&checkpoint->listing);
  freeTextArray(checkpoint->shardPaths);
  fileIdsFree(checkpoint->inputs);
  fileIdsFree(checkpoint->earlierShards);
}
