#include "passes/fold/export_path.h"

#include "capi/parameters/files.h"

#include <pthread.h>

static struct {
  pthread_mutex_t lock;
  bool isEnforced;
  char **paths;
} claims = {.lock = PTHREAD_MUTEX_INITIALIZER};

void allowOneExportPerPath(void) { claims.isEnforced = true; }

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
                 isSameFile(path, session->options.paramNames);
  free(source);
  return !isInput || errorAt(location, "%s=%s would overwrite an input", option, path);
}

bool checkExportPath(const Session *session) {
  const char *path = session->options.exportPath, *report = session->options.report;
  MlirLocation location = mlirOperationGetLocation(session->module);
  if (*report && strcmp(report, "-") != 0 && !checkNotAnInput(session, "report", report))
    return false;
  if (!*path)
    return true;
  if (!checkNotAnInput(session, "export", path))
    return false;
  if (isSameFile(path, report))
    return errorAt(location, "export=%s is also the report", path);
  return !claims.isEnforced || claim(path) ||
         errorAt(location, "export=%s would overwrite what this invocation exported before", path);
}
