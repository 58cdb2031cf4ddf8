#include "capi/parameters/shard_index.h"

#include "capi/parameters/safetensors.h"

#include <jansson.h>

#define MAP_KEY "weight_map"
#define METADATA_KEY "metadata"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static bool isFileName(const json_t *json) {
  const char *name = json_string_value(json);
  return name && name[0] && strcspn(name, "/") == json_string_length(json) &&
         strcmp(name, ".") != 0 && strcmp(name, "..") != 0;
}

/// Checks that the map gives a plain file name for each tensor. The caller releases `*index`, even
/// after an error.
static char *parseIndex(const MappedFile *file, json_t **index) {
  if (file->size > SAFETENSORS_MAX_HEADER)
    return formatText("shard index '%s' has %zu bytes, and the limit is %d", file->path, file->size,
                      SAFETENSORS_MAX_HEADER);
  size_t skipped = fileStartsWith(file, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
  json_error_t syntax;
  *index = json_loadb(file->data + skipped, file->size - skipped,
                      JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &syntax);
  if (!*index)
    return formatText("shard index '%s': invalid UTF-8 JSON at line %d, column %d: %s", file->path,
                      syntax.line, syntax.column, syntax.text);
  json_t *map = json_object_get(*index, MAP_KEY), *shard;
  if (!json_is_object(map))
    return formatText("shard index '%s' has no \"" MAP_KEY "\" object", file->path);
  const char *name;
  json_object_foreach (map, name, shard)
    if (!isFileName(shard))
      return formatText("shard index '%s': tensor '%s' needs the name of a file in the index's own "
                        "folder, not '%s'",
                        file->path, name,
                        json_is_string(shard) ? json_string_value(shard) : "a non-string");
  return NULL;
}

/// Treats the JSON object `set` as a set of strings. Returns whether `key` is new.
static bool insert(json_t *set, const char *key) {
  return !json_object_get(set, key) && json_object_set_new(set, key, json_true()) == 0;
}

/// Reads one shard, and keeps only the tensors that `map` assigns to it. Their names go to `found`.
static char *readShard(ParameterListing *listing, const char *indexPath, const json_t *shard,
                       const json_t *map, json_t *found) {
  size_t kept = arrlenu(listing->tensors);
  char *path = pathBeside(indexPath, json_string_value(shard));
  char *error = readShardFile(listing, path);
  free(path);
  for (size_t i = kept; i < arrlenu(listing->tensors); ++i) {
    TensorEntry *entry = &listing->tensors[i];
    if (json_equal(json_object_get(map, entry->name), shard) && insert(found, entry->name))
      listing->tensors[kept++] = *entry;
    else
      tensorEntryFree(entry);
  }
  arrsetlen(listing->tensors, kept);
  return error;
}

char *shardIndexRead(ParameterListing *listing, const MappedFile *file) {
  json_t *index = NULL, *opened = json_object(), *found = json_object(), *shard;
  char *error = parseIndex(file, &index);
  json_t *map = json_object_get(index, MAP_KEY);
  const char *name;
  json_object_foreach (map, name, shard) {
    if (!error && insert(opened, json_string_value(shard)))
      error = readShard(listing, file->path, shard, map, found);
    if (!error && !json_object_get(found, name))
      error = formatText("shard index '%s' places tensor '%s' in '%s', which lacks it", file->path,
                         name, json_string_value(shard));
  }
  char *metadata = json_dumps(json_object_get(index, METADATA_KEY), 0);
  metadataMerge(&listing->indexMetadata, metadata);
  free(metadata);
  json_decref(found);
  json_decref(opened);
  json_decref(index);
  return error;
}

char **shardIndexListShards(const MappedFile *file) {
  json_t *index = NULL, *seen = json_object(), *shard;
  char *error = parseIndex(file, &index), **names = NULL;
  const char *name;
  json_object_foreach (json_object_get(index, MAP_KEY), name, shard)
    if (!error && insert(seen, json_string_value(shard)))
      arrput(names, duplicateText(json_string_value(shard)));
  json_decref(seen);
  json_decref(index);
  free(error);
  return names;
}

char *shardIndexPrint(const ParameterListing *listing, char *const *shardPaths) {
  json_t *map = json_object();
  json_int_t bytes = 0, elements = 0;
  bool isComplete = true;
  for (ptrdiff_t i = 0; i < arrlen(listing->tensors); ++i) {
    const TensorEntry *entry = &listing->tensors[i];
    json_t *shard = json_string(pathFileName(shardPaths[entry->file]));
    isComplete &= json_object_set_new(map, entry->name, shard) == 0;
    bytes += entry->end - entry->begin;
    elements += (entry->end - entry->begin) * 8 / entry->bits;
  }
  json_t *metadata =
      json_loads(listing->indexMetadata ? listing->indexMetadata : "{}", JSON_ALLOW_NUL, NULL);
  json_object_set_new(metadata, "total_size", json_integer(bytes));
  if (json_object_get(metadata, "total_parameters"))
    json_object_set_new(metadata, "total_parameters", json_integer(elements));
  json_t *index = json_pack("{s:o, s:o}", METADATA_KEY, metadata, MAP_KEY, map);
  char *text = isComplete ? json_dumps(index, JSON_INDENT(2)) : NULL;
  json_decref(index);
  return text;
}
