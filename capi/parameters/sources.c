// Finds the files that `parameters=` stands for: the items of a list, and the checkpoint in a model
// folder.

#include "capi/parameters/shard_index.h"

#include <dirent.h>
#include <errno.h>
#include <jansson.h>
#include <limits.h>
#include <unistd.h>

#define USUAL_STEM "@(model|diffusion_pytorch_model|adapter_model|open_clip_model)"
#define NUMBERED "*-+([0-9])-of-+([0-9])*.safetensors"

static bool exists(const char *path, size_t length) {
  char *text = length < PATH_MAX ? formatText("%.*s", (int)length, path) : NULL;
  bool isThere = text && access(text, F_OK) == 0;
  free(text);
  return isThere;
}

/// The length of the longest start of `list` that ends at a comma or the end, and exists; or 0.
static size_t existingItemLength(const char *list) {
  for (size_t length = strnlen(list, PATH_MAX); length > 0; --length)
    if ((!list[length] || list[length] == ',') && exists(list, length))
      return length;
  return 0;
}

/// A path that does not exist yet, such as an earlier pass's export, may hold commas too. It ends
/// where a file's name does, or before a path that exists.
static size_t absentItemLength(const char *list) {
  for (size_t length = strcspn(list, ",");; length += 1 + strcspn(list + length + 1, ",")) {
    char *item = formatText("%.*s", (int)length, list);
    bool endsHere = !list[length] || nameIsLike("*.@(safetensors|json)", item) ||
                    existingItemLength(list + length + 1);
    free(item);
    if (endsHere)
      return length;
  }
}

char **splitPathList(const char *list) {
  char **paths = NULL;
  while (*list) {
    size_t length = existingItemLength(list);
    length = length || *list == ',' ? length : absentItemLength(list);
    if (length)
      arrput(paths, formatText("%.*s", (int)length, list));
    list += length + (list[length] == ',');
  }
  return paths;
}

bool pathIsFolder(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static char *pathIn(const char *folder, const char *name) {
  return formatText("%s%s%s", folder, pathEndsWith(folder, "/") ? "" : "/", name);
}

/// Hidden files include the `._NAME` that macOS leaves beside each file.
static int isVisible(const struct dirent *entry) { return entry->d_name[0] != '.'; }

/// The paths in the folder, sorted, for freeTextArray. Sets `*error` if it is not null.
static char **listFolder(const char *folder, int *error) {
  struct dirent **entries = NULL;
  int count = scandir(folder, &entries, isVisible, alphasort);
  if (error)
    *error = count < 0 ? errno : 0;
  char **paths = NULL;
  for (int i = 0; i < count; ++i) {
    arrput(paths, pathIn(folder, entries[i]->d_name));
    free(entries[i]);
  }
  free(entries);
  return paths;
}

static char *describeChoice(const char *folder, const char *problem, char *const *paths) {
  TextBuilder message;
  textBegin(&message);
  fprintf(message.file, "model folder '%s' %s:", folder, problem);
  for (ptrdiff_t i = 0; i < arrlen(paths); ++i)
    fprintf(message.file, "%s '%s'", i ? "," : "", paths[i]);
  return textEnd(&message);
}

/// What a file in a model folder is. The folder stands for the file of the first kind that it has.
typedef enum {
  KIND_USUAL,
  /// Such as model.fp16.safetensors.
  KIND_VARIANT,
  KIND_OTHER_NAME,
  KIND_EXPORT,
  /// An index that has lost a shard. Reading it tells which.
  KIND_BROKEN_INDEX,
  /// Reading it tells how to convert it.
  KIND_OTHER_FORMAT,
  KIND_LONE_SHARD,
  KIND_NONE
} FileKind;

static bool isIndex(const char *path) {
  const char *name = pathFileName(path);
  return pathEndsWith(name, ".json") && !isNamedAsOtherFormat(name) &&
         nameIsLike("@(*.safetensors.index.*json|*" INDEX_SUFFIX ")", name);
}

/// Adds the index's shards to the set `shards`. False if one is absent, or it names none.
static bool addShards(const char *index, json_t *shards) {
  MappedFile file = {.path = duplicateText(index)};
  char *error = mapFile(index, &file), **names = error ? NULL : shardIndexListShards(&file);
  bool isWhole = arrlen(names) > 0;
  for (ptrdiff_t i = 0; i < arrlen(names); ++i) {
    char *path = pathBeside(index, names[i]);
    isWhole &= access(path, F_OK) == 0;
    json_object_set_new_nocheck(shards, path, json_true());
    free(path);
  }
  freeTextArray(names);
  free(error);
  mappedFileClose(&file);
  return isWhole;
}

/// Whether the file's metadata has a key that Prerun writes. An export without tensors has none.
static bool isExport(const char *path) {
  ParameterListing listing = {0};
  char *error = readParameterFile(&listing, path, NULL);
  bool isOurs = !error && !listing.tensors;
  free(error);
  json_t *metadata = json_loads(listing.metadata ? listing.metadata : "{}", JSON_ALLOW_NUL, NULL);
  for (void *at = json_object_iter(metadata); at; at = json_object_iter_next(metadata, at))
    isOurs |= nameIsLike("prerun[._]*", json_object_iter_key(at));
  json_decref(metadata);
  listingFree(&listing);
  return isOurs;
}

static FileKind kindByName(const char *path) {
  const char *name = pathFileName(path);
  if (pathIsFolder(path))
    return KIND_NONE;
  if (isNamedAsOtherFormat(name))
    return nameIsLike("@(training_args|optimizer|scheduler|rng_state)*", name) ? KIND_NONE
                                                                               : KIND_OTHER_FORMAT;
  if (!isIndex(name) && !nameIsLike("*.safetensors", name))
    return KIND_NONE;
  if (nameIsLike(NUMBERED, name))
    return KIND_LONE_SHARD;
  if (nameIsLike(USUAL_STEM "@(.safetensors|?(.safetensors)" INDEX_SUFFIX ")", name))
    return KIND_USUAL;
  return nameIsLike(USUAL_STEM ".*", name) ? KIND_VARIANT : KIND_OTHER_NAME;
}

/// Adds to `*best` the paths of the first kind that there is, and returns that kind.
static FileKind findBestFiles(char *const *paths, char ***best) {
  size_t count = arrlenu(paths), numCheckpoints = 0;
  FileKind *kinds = allocate(count, sizeof(FileKind)), first = KIND_NONE;
  json_t *shards = json_object();
  for (size_t i = 0; i < count; ++i) {
    kinds[i] = kindByName(paths[i]);
    if (kinds[i] < KIND_EXPORT && isIndex(paths[i]) && !addShards(paths[i], shards))
      kinds[i] = KIND_BROKEN_INDEX;
  }
  for (size_t i = 0; i < count; ++i) {
    if (json_object_get(shards, paths[i]) && !isIndex(paths[i]))
      kinds[i] = KIND_NONE;
    numCheckpoints += kinds[i] < KIND_EXPORT;
  }
  for (size_t i = 0; i < count; ++i) {
    if (numCheckpoints > 1 && kinds[i] < KIND_EXPORT && isExport(paths[i]))
      kinds[i] = KIND_EXPORT;
    first = kinds[i] < first ? kinds[i] : first;
  }
  // Another file must not stand in for a model whose download is incomplete.
  for (size_t i = 0; first > KIND_USUAL && first < KIND_BROKEN_INDEX && i < count; ++i)
    if (kinds[i] == KIND_BROKEN_INDEX && kindByName(paths[i]) == KIND_USUAL &&
        first != KIND_VARIANT)
      first = KIND_BROKEN_INDEX;
  for (size_t i = 0; first != KIND_NONE && i < count; ++i)
    if (kinds[i] == first)
      arrput(*best, duplicateText(paths[i]));
  json_decref(shards);
  free(kinds);
  return first;
}

/// A pipeline of models, as diffusers saves it, has a folder for each.
static char *describeEmptyFolder(const char *folder, char *const *paths) {
  char **inner = NULL;
  for (ptrdiff_t i = 0; i < arrlen(paths); ++i) {
    char **files = listFolder(paths[i], NULL);
    bool hasWeights = false;
    for (ptrdiff_t j = 0; j < arrlen(files); ++j)
      hasWeights |= kindByName(files[j]) < KIND_EXPORT;
    if (hasWeights)
      arrput(inner, paths[i]);
    freeTextArray(files);
  }
  char *message = inner ? describeChoice(folder, "has weights only in its folders; name one", inner)
                        : formatText("model folder '%s' has no safetensors file", folder);
  arrfree(inner);
  return message;
}

static char *findInPlainFolder(const char *folder, char ***found) {
  int code;
  char **paths = listFolder(folder, &code), *error = NULL;
  FileKind kind = findBestFiles(paths, found);
  if (code)
    error = formatText("cannot read model folder '%s': %s", folder, strerror(code));
  else if (kind == KIND_NONE)
    error = describeEmptyFolder(folder, paths);
  else if (kind == KIND_LONE_SHARD)
    error = describeChoice(folder, "has shards but no index; list them in its place", *found);
  else if (kind != KIND_OTHER_FORMAT && arrlen(*found) > 1)
    error = describeChoice(folder, "has several checkpoints; name the ones to read", *found);
  for (ptrdiff_t i = 1; !error && i < arrlen(*found); ++i)
    if (strstr(pathFileName((*found)[i]), "pytorch_model")) {
      char *likeliest = (*found)[i];
      (*found)[i] = **found;
      **found = likeliest;
    }
  freeTextArray(paths);
  return error;
}

/// The snapshot that refs/main names in a hub cache's folder for a model, or null.
static char *findMainSnapshot(const char *folder) {
  char *reference = pathIn(folder, "refs/main"), revision[NAME_MAX + 1];
  FILE *file = fopen(reference, "re");
  bool isRead = file && fscanf(file, " %255[^/ \t\r\n]", revision) == 1;
  if (file)
    fclose(file);
  char *snapshots = pathIn(folder, "snapshots");
  char *snapshot = isRead ? pathIn(snapshots, revision) : NULL;
  free(snapshots);
  free(reference);
  return snapshot;
}

char *findCheckpoint(const char *folder, char ***found) {
  char *error = findInPlainFolder(folder, found), *inner = pathIn(folder, "snapshots");
  char **snapshots = *found ? NULL : listFolder(inner, NULL);
  if (snapshots) {
    free(error);
    char *current = findMainSnapshot(folder);
    error = current || arrlen(snapshots) == 1
                ? findInPlainFolder(current ? current : *snapshots, found)
                : describeChoice(folder, "has no refs/main; name one of its snapshots", snapshots);
    free(current);
  }
  freeTextArray(snapshots);
  free(inner);
  return error;
}
