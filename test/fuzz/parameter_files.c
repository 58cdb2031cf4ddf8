// Gives each input to the index parser and to the safetensors parser: as it is, and as a header
// with the right length before it. Whatever is accepted must be safe to read, and must lay out
// again as a file that is accepted too.

#include "capi/parameters/safetensors.h"
#include "capi/parameters/shard_index.h"
#include "fuzz/harness.h"

static MlirLocation location;

static void fuzzIndex(MlirStringRef bytes) {
  json_t *index = shardIndexParse(bytes, "index", location), *shard;
  const char *name;
  json_object_foreach (json_object_get(index, INDEX_MAP_KEY), name, shard)
    require(!strchr(json_string_value(shard), '/') && strcmp(json_string_value(shard), "..") != 0);
  json_decref(index);
}

static void layOutAgain(SafetensorsHeader *header, size_t dataSize) {
  char *file = safetensorsLayOut(header->entries, arrlenu(header->entries), header->metadata);
  require(file != NULL);
  arraddnptr(file, dataSize);
  SafetensorsHeader again;
  require(safetensorsParse(mlirStringRefCreate(file, arrlenu(file)), "again", location, &again));
  require(arrlenu(again.entries) == arrlenu(header->entries));
  safetensorsHeaderFree(&again);
  arrfree(file);
}

static void fuzzFile(MlirStringRef bytes) {
  SafetensorsHeader header;
  if (!safetensorsParse(bytes, "file", location, &header))
    return;
  size_t dataSize = 0;
  bool hasEveryShape = true;
  for (size_t i = 0; i < arrlenu(header.entries); ++i) {
    const SafetensorsEntry *entry = &header.entries[i];
    require(0 <= entry->begin && entry->begin <= entry->end && entry->end <= (int64_t)bytes.length);
    dataSize += (size_t)(entry->end - entry->begin);
    hasEveryShape &= !entry->exceedsMaxRank;
  }
  if (hasEveryShape)
    layOutAgain(&header, dataSize);
  safetensorsHeaderFree(&header);
}

int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  location = mlirLocationUnknownGet(fuzzContext(NULL));
  fuzzIndex(mlirStringRefCreate(data, size));
  fuzzFile(mlirStringRefCreate(data, size));

  const char *lastBrace = memrchr(data, '}', size);
  uint64_t length = lastBrace ? (uint64_t)(lastBrace + 1 - data) : size;
  char *file = allocate(sizeof length + size, 1);
  memcpy(file, &length, sizeof length);
  memcpy(file + sizeof length, data, size);
  fuzzFile(mlirStringRefCreate(file, sizeof length + size));
  free(file);
  return 0;
}
