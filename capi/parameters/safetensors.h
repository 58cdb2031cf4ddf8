// The safetensors format: a 64-bit length, a JSON header of that length, and then the tensors'
// data. The header gives the type, shape and byte range of each tensor.

#ifndef PRERUN_PARAMETERS_SAFETENSORS_H
#define PRERUN_PARAMETERS_SAFETENSORS_H

#include "capi/parameters/reader.h"

/// The format's own limit on a header, in bytes. Prerun applies it to a shard index too.
enum { SAFETENSORS_MAX_HEADER = 100000000 };

#define SAFETENSORS_METADATA_KEY "__metadata__"
#define SAFETENSORS_JSON_FLAGS (JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL)

/// Sets `dtype` and `bits`. False if the format has no dtype of this name.
bool safetensorsSetDtype(TensorEntry *entry, const char *name, size_t length);

/// The bytes that `count` elements of `bits` bits take, saturating. -1 if they end within a byte.
int64_t safetensorsByteSize(unsigned bits, int64_t count);

/// Whether it is a regular file that starts as a safetensors file does.
bool fileLooksLikeSafetensors(const char *path);

/// Checks the header against the format and the file's size, and adds the tensors to `listing` in
/// the order of their data. `file` must be the last of the listing's files.
char *safetensorsRead(ParameterListing *listing, const MappedFile *file);

/// Whether a tensor may have this name: UTF-8 without NUL, and not the key of the metadata.
bool safetensorsAcceptsName(const char *name, size_t length);

/// Moves the byte range of each entry to an aligned place in a new file. Returns the `*size` bytes
/// that come before the data, which the caller frees; or null if the header or data is too large.
char *safetensorsLayOut(TensorEntry *entries, size_t count, const char *metadata, size_t *size);

#endif // PRERUN_PARAMETERS_SAFETENSORS_H
