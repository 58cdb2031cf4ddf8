#include "passes/fold/export_path.h"

#include "capi/parameters/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

static struct {
  pthread_mutex_t lock;
  /// Null outside a tool.
  const char *(*getInputPath)(void);
  char **paths;
} claims = {.lock = PTHREAD_MUTEX_INITIALIZER};

void guardToolFiles(const char *(*getInputPath)(void)) { claims.getInputPath = getInputPath; }

/// The same text for every spelling of a path, whether or not the file exists.
static char *canonicalPath(const char *path) {
  char *folder = pathBeside(path, "."), *resolved = realpath(folder, NULL);
  char *canonical = formatText("%s/%s", resolved ? resolved : folder, pathFileName(path));
  free(resolved);
  free(folder);
  return canonical;
}

static bool claim(const char *path) {
  char *canonical = canonicalPath(path);
  pthread_mutex_lock(&claims.lock);
  bool isFree = true;
  for (ptrdiff_t i = 0; i < arrlen(claims.paths); ++i)
    isFree &= strcmp(claims.paths[i], canonical) != 0;
  arrput(claims.paths, canonical);
  pthread_mutex_unlock(&claims.lock);
  return isFree;
}

static bool haveSameInode(const struct stat *a, const struct stat *b) {
  return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool isSameFile(const char *a, const char *b) {
  struct stat first, second;
  if (stat(a, &first) == 0 && stat(b, &second) == 0)
    return haveSameInode(&first, &second);
  char *one = canonicalPath(a), *other = canonicalPath(b);
  bool isSame = *b && strcmp(one, other) == 0;
  free(one);
  free(other);
  return isSame;
}

/// A tool opens its output before any pass runs, and would go on writing to the replaced file.
static bool isOpenInThisProcess(const char *path) {
  struct stat file, other;
  DIR *open = stat(path, &file) == 0 && S_ISREG(file.st_mode) ? opendir(OPEN_FILES_FOLDER) : NULL;
  if (!open)
    return false;
  bool isOpen = false;
  for (const struct dirent *entry = readdir(open); entry && !isOpen; entry = readdir(open)) {
    char *link = formatText(OPEN_FILES_FOLDER "/%s", entry->d_name);
    isOpen = stat(link, &other) == 0 && haveSameInode(&file, &other);
    free(link);
  }
  closedir(open);
  return isOpen;
}

/// `option` names the output in the message.
static bool checkNotAnInput(const Session *session, const char *option, const char *path) {
  MlirLocation location = mlirOperationGetLocation(session->module);
  char *source =
      refToText(mlirLocationIsAFileLineColRange(location)
                    ? mlirIdentifierStr(mlirLocationFileLineColRangeGetFilename(location))
                    : ref(""));
  bool isInput = isSameFile(path, source) || isSameFile(path, session->options.parameters) ||
                 isSameFile(path, session->options.paramNames) ||
                 (claims.getInputPath && isSameFile(path, claims.getInputPath()));
  free(source);
  return !isInput || errorAt(location, "%s=%s would overwrite an input", option, path);
}

static bool checkReportPath(const Session *session, const char *path) {
  if (!checkNotAnInput(session, "report", path))
    return false;
  char *folder = pathBeside(path, ".");
  bool mayWrite = faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0 ||
                  (errno == ENOENT && faccessat(AT_FDCWD, folder, W_OK, AT_EACCESS) == 0) ||
                  errorAt(mlirOperationGetLocation(session->module),
                          "cannot write the report '%s': %s", path, strerror(errno));
  free(folder);
  return mayWrite;
}

bool checkExportPath(const Session *session) {
  const char *path = session->options.exportPath, *report = session->options.report;
  MlirLocation location = mlirOperationGetLocation(session->module);
  if (*report && strcmp(report, "-") != 0 && !checkReportPath(session, report))
    return false;
  if (!*path)
    return true;
  if (strcmp(path, "-") == 0)
    return errorAt(location, "export=- is not a file: weights cannot go to standard output");
  if (!checkNotAnInput(session, "export", path))
    return false;
  if (isSameFile(path, report))
    return errorAt(location, "export=%s is also the report", path);
  if (claims.getInputPath && isOpenInThisProcess(path))
    return errorAt(location, "export=%s is also the tool's input or output", path);
  return !claims.getInputPath || claim(path) ||
         errorAt(location, "export=%s would overwrite what this invocation exported before", path);
}
