// Tells whether two paths lead to one file, which need not exist yet.

#ifndef PRERUN_PARAMETERS_FILE_ID_H
#define PRERUN_PARAMETERS_FILE_ID_H

#include "capi/core/support.h"

#include <sys/stat.h>

typedef struct {
  /// The result of pathResolve.
  char *path;
  /// Zero if there is no such file.
  struct stat status;
} FileId;

/// The absolute path with every symbolic link followed, even a dangling one. The caller frees it.
char *pathResolve(const char *path);

/// The same, but a link at the end of the path is not followed.
char *pathResolveFolder(const char *path);

/// What stat gives, or zero if it fails.
struct stat fileStatus(const char *path);

/// The caller frees the `path` of the result.
FileId fileIdOf(const char *path);
FileId fileIdCopy(const FileId *id);

/// Frees an stb_ds array of ids, and their paths.
void fileIdsFree(FileId *ids);

static inline bool fileIdExists(const FileId *id) { return id->status.st_mode != 0; }

/// Whether both name one file, however the paths are spelled and through any kind of link.
bool fileIdEquals(const FileId *a, const FileId *b);

/// Whether the stb_ds array `ids` has the file at `path`.
bool fileIdsContain(const FileId *ids, const char *path);

/// Whether it is a regular file to which this process has a descriptor.
bool fileIsOpenInThisProcess(const char *path);

#endif // PRERUN_PARAMETERS_FILE_ID_H
