#include "passes/fold/export_path.h"

#include "capi/parameters/files.h"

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

static bool isSameFile(const char *a, const char *b) {
  struct stat first, second;
  if (stat(a, &first) == 0 && stat(b, &second) == 0)
    return first.st_dev == second.st_dev && first.st_ino == second.st_ino;
  char *one = canonicalPath(a), *other = canonicalPath(b);
  bool isSame = *b && strcmp(one, other) == 0;
  free(one);
  free(other);
  return isSame;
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
  if (!checkNotAnInput(session, "export", path))
    return false;
  if (isSameFile(path, report))
    return errorAt(location, "export=%s is also the report", path);
  return !claims.getInputPath || claim(path) ||
         errorAt(location, "export=%s would overwrite what this invocation exported before", path);
}
