// Tells whether two paths lead to one file, which need not exist yet.

#ifndef PRERUN_PARAMETERS_FILE_ID_H
#define PRERUN_PARAMETERS_FILE_ID_H

#include "capi/core/support.h"

#include <sys/stat.h>

typedef struct {
  /// As pathResolve gives it.
  char *path;
  /// Zero if there is no such file.
  struct stat status;
} FileId;

/// The absolute path without links, even if the last of them dangles. The caller frees it.
char *pathResolve(const char *path);

/// The caller frees its path.
FileId fileIdOf(const char *path);
FileId fileIdCopy(const FileId *id);

/// Frees an stb_ds array.
void fileIdsFree(FileId *ids);

static inline bool fileIdExists(const FileId *id) { return id->status.st_mode != 0; }

/// True for any spelling of a path, and for symbolic and hard links.
bool fileIdEquals(const FileId *a, const FileId *b);

/// Whether the stb_ds array `ids` has the file at `path`.
bool fileIdsContain(const FileId *ids, const char *path);

/// Whether it is a regular file to which this process has a descriptor.
bool fileIsOpenInThisProcess(const char *path);

#endif // PRERUN_PARAMETERS_FILE_ID_H
