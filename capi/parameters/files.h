// Whole files: mapped for reading, or staged so that they appear complete or not at all.

#ifndef PRERUN_PARAMETERS_FILES_H
#define PRERUN_PARAMETERS_FILES_H

#include "capi/core/buffer.h"

#include <sys/stat.h>

#define OPEN_FILES_FOLDER "/proc/self/fd"

bool pathEndsWith(const char *path, const char *suffix);

/// What follows the last slash.
const char *pathFileName(const char *path);

/// The path of `name` in the folder of `path`. The caller frees it.
char *pathBeside(const char *path, const char *name);

/// Maps a regular file, and fills `status`. Null after an error that names it.
Buffer *fileMap(const char *path, struct stat *status, MlirLocation location);

static inline MlirStringRef bufferBytes(const Buffer *buffer) {
  return mlirStringRefCreate(buffer->data, buffer->size);
}

/// A path in the same folder that nothing else has. The caller frees it.
char *temporaryPathBeside(const char *path);

/// `remove` is told of each temporary file that has a name, which would outlast a signal.
void removeTemporariesOnSignal(void (*remove)(const char *path));

/// Makes the names in the folder of `path` outlast the machine, where the file system can.
void syncFolderOf(const char *path);

/// The functions below return 0 or an errno value.
int fileSync(int descriptor);

typedef struct {
  /// -1 when closed.
  int descriptor;
  /// Null while the file has no name, which lets it vanish with a killed process.
  char *temporaryPath;
  /// A mapping that is never touched, or null.
  Buffer *pages;
} StagedFile;

/// Creates a file beside `path` and reserves `size` bytes. Call stagedFileDrop even on failure.
int stagedFileCreate(StagedFile *file, const char *path, int64_t size);

/// A path by which this process can open the file. The caller frees it.
char *stagedFilePath(const StagedFile *file);

/// Thread-safe.
int stagedFileWrite(const StagedFile *file, int64_t offset, const void *data, size_t size);
int stagedFileRead(const StagedFile *file, int64_t offset, void *data, size_t size);

/// Takes the mode of the file at `path`, if there is one, and its owner where that is allowed.
void stagedFileTakePermissions(const StagedFile *file, const char *path);

/// Closes the file and renames it to `path`. It takes the permissions of a file that it replaces.
int stagedFilePublish(StagedFile *file, const char *path);

/// Removes the file unless it has been published.
void stagedFileDrop(StagedFile *file);

/// A hint that a range will be written soon. Most of a write's time goes to making its pages in the
/// cache, under the file's lock. This makes them without that lock.
void stagedFilePrepare(const StagedFile *file, int64_t offset, size_t size);

#endif // PRERUN_PARAMETERS_FILES_H
