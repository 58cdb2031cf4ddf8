#include "capi/parameters/shard_index.h"

#include "capi/parameters/safetensors.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static bool isFileName(const json_t *json) {
  const char *name = json_string_value(json);
  return name && name[0] && strcspn(name, "/") == json_string_length(json) &&
         strcmp(name, ".") != 0 && strcmp(name, "..") != 0;
}

static bool checkMap(json_t *map, const char *path, MlirLocation location) {
  if (!json_is_object(map))
    return errorAt(location, "shard index '%s' has no \"" INDEX_MAP_KEY "\" object", path);
  const char *name;
  json_t *shard;
  json_object_foreach (map, name, shard)
    if (!isFileName(shard))
      return errorAt(location,
                     "shard index '%s': tensor '%s' needs the name of a file in the index's own "
                     "folder, not '%s'",
                     path, name, json_is_string(shard) ? json_string_value(shard) : "a non-string");
  return true;
}

json_t *shardIndexParse(MlirStringRef bytes, const char *path, MlirLocation location) {
  if (bytes.length > SAFETENSORS_MAX_HEADER) {
    errorAt(location, "shard index '%s' has %zu bytes, and the limit is %d", path, bytes.length,
            SAFETENSORS_MAX_HEADER);
    return NULL;
  }
  size_t skipped = refStartsWith(bytes, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
  json_error_t error;
  json_t *index = json_loadb(bytes.data + skipped, bytes.length - skipped,
                             JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &error);
  if (!index)
    errorAt(location, "shard index '%s': invalid UTF-8 JSON at line %d, column %d: %s", path,
            error.line, error.column, error.text);
  else if (checkMap(json_object_get(index, INDEX_MAP_KEY), path, location))
    return index;
  json_decref(index);
  return NULL;
}
