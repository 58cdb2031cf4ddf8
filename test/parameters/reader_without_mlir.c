// RUN: rm -rf %t && mkdir %t && cd %t && test-reader_without_mlir | FileCheck %s
// This program is built from the reader's sources alone, with neither the headers nor the libraries
// of MLIR, LLVM or libprerun. It lists a file and an index, and prints the reader's errors.

#include "capi/parameters/reader.h"

#include <inttypes.h>

#ifdef MLIR_C_SUPPORT_H
#error "the reader includes a header of MLIR"
#endif

/// Writes `text` alone, or as the header of a safetensors file if there is `data`.
static void writeFile(const char *path, const char *text, const char *data) {
  FILE *file = fopen(path, "wb");
  if (!file)
    exit(EXIT_FAILURE);
  uint64_t length = strlen(text);
  if (data)
    fwrite(&length, sizeof length, 1, file);
  fprintf(file, "%s%s", text, data ? data : "");
  fclose(file);
}

static void list(const char *path) {
  ParameterListing listing = {0};
  char *error = readParameterFile(&listing, path, NULL);
  for (ptrdiff_t i = 0; !error && i < arrlen(listing.tensors); ++i) {
    const TensorEntry *entry = &listing.tensors[i];
    const MappedFile *file = &listing.files[entry->file];
    printf("%s in %s: ", entry->name, file->path);
    for (ptrdiff_t d = 0; d < arrlen(entry->shape); ++d)
      printf("%" PRId64 "x", entry->shape[d]);
    printf("%s = %.*s\n", entry->dtype, (int)(entry->end - entry->begin),
           file->data + entry->begin);
  }
  if (error)
    printf("error: %s\n", error);
  else
    printf("metadata: %s, index: %s\n", listing.metadata,
           listing.indexMetadata ? listing.indexMetadata : "none");
  free(error);
  listingFree(&listing);
}

int main(void) {
  writeFile("one",
            "{\"__metadata__\":{\"from\":\"one\"},"
            "\"b\":{\"dtype\":\"F4\",\"shape\":[2],\"data_offsets\":[4,5]},"
            "\"a\":{\"dtype\":\"BF16\",\"shape\":[1,2],\"data_offsets\":[0,4]}}",
            "aaaab");
  writeFile("two",
            "{\"__metadata__\":{\"from\":\"two\",\"more\":\"\"},"
            "\"b\":{\"dtype\":\"BOOL\",\"shape\":[],\"data_offsets\":[0,1]}}",
            "B");
  writeFile("both.json", "{\"metadata\":{\"n\":1},\"weight_map\":{\"a\":\"one\",\"b\":\"two\"}}",
            NULL);
  writeFile("short", "{\"a\":{\"dtype\":\"U8\",\"shape\":[2],\"data_offsets\":[0,2]}}", "a");

  // CHECK: a in one: 1x2xBF16 = aaaa
  // CHECK-NEXT: b in one: 2xF4 = b
  // CHECK-NEXT: metadata: {"from": "one"}, index: none
  list("one");
  // CHECK-NEXT: a in one: 1x2xBF16 = aaaa
  // CHECK-NEXT: b in two: BOOL = B
  // CHECK-NEXT: metadata: {"from": "one", "more": ""}, index: {"n": 1}
  list("both.json");
  // CHECK-NEXT: error: parameter file 'short' is truncated: tensor 'a' ends at byte 2
  list("short");
  // CHECK-NEXT: error: cannot read parameter file 'absent': No such file
  list("absent");
  // CHECK-NEXT: error: cannot read parameter file 'm.gguf': it is named as a GGUF file, and Prerun
  // CHECK-SAME: reads only safetensors files (.safetensors) and their shard indexes (.index.json).
  // CHECK-SAME: To convert it, read it with gguf.GGUFReader
  list("m.gguf");
  return 0;
}
