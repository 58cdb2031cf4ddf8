// A file that is written out of sight and then renamed to its path, so that it appears complete or
// not at all.

#ifndef PRERUN_PARAMETERS_STAGED_FILE_H
#define PRERUN_PARAMETERS_STAGED_FILE_H

#include "capi/parameters/output_mapping.h"
#include "capi/parameters/paths.h"

/// A path in the same folder that no file has. The caller frees it.
char *temporaryPathBeside(const char *path);

/// Sets a function that is called with the path of each temporary file that needs a name. It should
/// arrange to remove the file if a signal ends the process.
void removeTemporariesOnSignal(void (*remove)(const char *path));

/// A descriptor of the folder that holds `path`, or -1.
int openFolderOf(const char *path);

/// Flushes the folder of `path` to disk, so that renames in it survive a power cut.
void syncFolderOf(const char *path);

/// The functions below return 0 or an errno value.
int fileSync(int descriptor);

typedef struct {
  /// -1 when closed.
  int descriptor;
  /// Null while the file has no name, which lets it vanish with a killed process.
  char *temporaryPath;
  /// May be null.
  OutputMapping *mapping;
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

#endif // PRERUN_PARAMETERS_STAGED_FILE_H
