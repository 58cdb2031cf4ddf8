// Operations on the text of a path. None of them looks at the file system.

#ifndef PRERUN_PARAMETERS_PATHS_H
#define PRERUN_PARAMETERS_PATHS_H

#include "capi/core/base.h"

#include <fnmatch.h>

/// The folder in which each open descriptor of this process has a name.
#define OPEN_FILES_FOLDER "/proc/self/fd"

static inline bool pathEndsWith(const char *path, const char *suffix) {
  size_t length = strlen(path), suffixLength = strlen(suffix);
  return length >= suffixLength && strcmp(path + length - suffixLength, suffix) == 0;
}

/// What follows the last slash.
static inline const char *pathFileName(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

/// The path of `name` in the folder of `path`. The caller frees it.
static inline char *pathBeside(const char *path, const char *name) {
  return formatText("%.*s%s", (int)(pathFileName(path) - path), path, name);
}

/// `pattern` is the shell's, with its extensions and without regard to case.
static inline bool nameIsLike(const char *pattern, const char *name) {
  return fnmatch(pattern, name, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

#endif // PRERUN_PARAMETERS_PATHS_H
