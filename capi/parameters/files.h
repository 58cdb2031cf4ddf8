// Calls into the reader for code that uses MLIR. Each turns an error into a diagnostic.

#ifndef PRERUN_PARAMETERS_FILES_H
#define PRERUN_PARAMETERS_FILES_H

#include "capi/core/input_pages.h"
#include "capi/parameters/reader.h"

/// Maps a regular file, and fills `status`. Null after an error that names it.
static inline Buffer *fileMap(const char *path, struct stat *status, MlirLocation location) {
  MappedFile file = {0};
  bool isMapped = isOk(emitIfError(location, mapFile(path, &file)));
  *status = file.status;
  return isMapped ? bufferOfInputFile(file.data, file.size) : NULL;
}

/// Fails, and lists the supported formats, if `path` is named as another format.
static inline Status checkOutputExtension(const char *path, MlirLocation location) {
  return emitIfError(location, checkFormatIsWritable(path));
}

#endif // PRERUN_PARAMETERS_FILES_H
