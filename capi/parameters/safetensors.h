// The header of a safetensors file: a 64-bit length, then JSON that places each tensor in the data
// that follows.

#ifndef PRERUN_PARAMETERS_SAFETENSORS_H
#define PRERUN_PARAMETERS_SAFETENSORS_H

#include "capi/core/tensor.h"

#include <jansson.h>

#define SAFETENSORS_METADATA_KEY "__metadata__"

/// The format's own limit on a header, in bytes. Prerun holds an index to it too.
enum { SAFETENSORS_MAX_HEADER = 100000000 };

typedef struct {
  const char *name;
  /// Without data. If the rank is above PRERUN_MAX_RANK, only the data type is right.
  PrerunTensor tensor;
  bool exceedsMaxRank;
  /// Where its bytes lie in the file.
  int64_t begin, end;
} SafetensorsEntry;

typedef struct {
  /// An stb_ds array, in the order of the data.
  SafetensorsEntry *entries;
  /// An object of strings, or null.
  json_t *metadata;
  /// Owns the names and the metadata.
  json_t *json;
} SafetensorsHeader;

/// The bytes that `count` elements take in a file, saturating. -1 if they end within a byte.
int64_t safetensorsByteSize(PrerunDataType type, int64_t count);

/// Whether it is a regular file that starts as a safetensors file does.
bool fileLooksLikeSafetensors(const char *path);

/// Parses the header of the whole file `bytes`, and checks it against the format and the file's
/// size. False after an error that names `path`, and then there is nothing to free.
bool safetensorsParse(MlirStringRef bytes, const char *path, MlirLocation location,
                      SafetensorsHeader *header);
void safetensorsHeaderFree(SafetensorsHeader *header);

/// Places `entries` so that each is aligned, and sets their `begin` and `end`. Returns all that
/// comes before the data, as an stb_ds array, or null if the header or the data is too large.
char *safetensorsLayOut(SafetensorsEntry *entries, size_t count, json_t *metadata);

#endif // PRERUN_PARAMETERS_SAFETENSORS_H
