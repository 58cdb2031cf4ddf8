// Calls into the reader for code that uses MLIR. Each turns an error into a diagnostic.

#ifndef PRERUN_PARAMETERS_FILES_H
#define PRERUN_PARAMETERS_FILES_H

#include "capi/core/buffer.h"
#include "capi/parameters/reader.h"

/// Maps a regular file, and fills `status`. Null after an error that names it.
static inline Buffer *fileMap(const char *path, struct stat *status, MlirLocation location) {
  MappedFile file = {0};
  bool isMapped = isOk(emitIfError(location, mapFile(path, &file)));
  *status = file.status;
  return isMapped ? bufferAdoptMapping(file.data, file.size) : NULL;
}

static inline MlirStringRef bufferBytes(const Buffer *buffer) {
  return mlirStringRefCreate(buffer->data, buffer->size);
}

/// Fails, and lists the supported formats, if `path` is named as another format.
static inline Status checkOutputExtension(const char *path, MlirLocation location) {
  return emitIfError(location, checkFormatIsWritable(path));
}

#endif // PRERUN_PARAMETERS_FILES_H
