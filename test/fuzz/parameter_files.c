// Gives each input to the index parser and to the safetensors parser: as it is, and as a header
// with the right length before it. Whatever is accepted must be safe to read, and must lay out
// again as a file that is accepted too.

#include "capi/parameters/safetensors.h"
#include "capi/parameters/shard_index.h"
#include "fuzz/harness.h"

static MappedFile fileOf(const char *data, size_t size) {
  return (MappedFile){.path = "file", .data = data, .size = size};
}

static void fuzzIndex(MappedFile file) {
  char **shards = shardIndexListShards(&file);
  for (ptrdiff_t i = 0; i < arrlen(shards); ++i)
    require(!strchr(shards[i], '/') && strcmp(shards[i], "..") != 0);
  freeTextArray(shards);
}

static void layOutAgain(ParameterListing *listing, size_t dataSize) {
  size_t count = arrlenu(listing->tensors), headerSize;
  char *header = safetensorsLayOut(listing->tensors, count, listing->metadata, &headerSize);
  require(header != NULL);
  char *bytes = memcpy(allocate(headerSize + dataSize, 1), header, headerSize);
  MappedFile file = fileOf(bytes, headerSize + dataSize);
  ParameterListing again = {0};
  require(!safetensorsRead(&again, &file) && arrlenu(again.tensors) == count);
  listingFree(&again);
  free(bytes);
  free(header);
}

static void fuzzFile(MappedFile file) {
  ParameterListing listing = {0};
  char *error = safetensorsRead(&listing, &file);
  size_t dataSize = 0;
  for (ptrdiff_t i = 0; !error && i < arrlen(listing.tensors); ++i) {
    const TensorEntry *entry = &listing.tensors[i];
    require(0 <= entry->begin && entry->begin <= entry->end && entry->end <= (int64_t)file.size);
    dataSize += (size_t)(entry->end - entry->begin);
  }
  if (!error)
    layOutAgain(&listing, dataSize);
  free(error);
  listingFree(&listing);
}

int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  fuzzIndex(fileOf(data, size));
  fuzzFile(fileOf(data, size));

  const char *lastBrace = memrchr(data, '}', size);
  uint64_t length = lastBrace ? (uint64_t)(lastBrace + 1 - data) : size;
  char *file = allocate(sizeof length + size, 1);
  memcpy(file, &length, sizeof length);
  memcpy(file + sizeof length, data, size);
  fuzzFile(fileOf(file, sizeof length + size));
  free(file);
  return 0;
}
