// Where `report=` sends a report. Whoever reads the file never sees half of one.

#include "capi/parameters/files.h"
#include "passes/report/formats.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

bool isReportDestination(const char *destination) {
  return strcmp(destination, "-") == 0 || pathEndsWith(destination, ".json") ||
         pathEndsWith(destination, ".dot");
}

/// A link such as /dev/stdout ends in a file that is open already, and must be written through.
static bool isLinkToOpenFile(const struct stat *link) {
  struct stat openFiles;
  return stat(OPEN_FILES_FOLDER, &openFiles) == 0 && link->st_dev == openFiles.st_dev;
}

/// The regular file, present or not, that `destination` leads to, which the caller frees. Null for
/// anything else, such as a pipe or a device, and for a file that may not be written.
static char *findReplaceableFile(const char *destination) {
  enum { MAX_LINKS = 40 };
  char *path = formatText("%s", destination);
  for (int links = 0; links < MAX_LINKS; ++links) {
    struct stat status;
    if (lstat(path, &status) != 0 ||
        (S_ISREG(status.st_mode) && faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0))
      return path;
    char target[PATH_MAX] = "";
    if (!S_ISLNK(status.st_mode) || isLinkToOpenFile(&status) ||
        readlink(path, target, sizeof target - 1) < 0)
      break;
    char *next = *target == '/' ? formatText("%s", target) : pathBeside(path, target);
    free(path);
    path = next;
  }
  free(path);
  return NULL;
}

/// These return 0 or an errno value.
static int replaceFile(const char *path, MlirStringRef text) {
  StagedFile file;
  int error = stagedFileCreate(&file, path, (int64_t)text.length);
  if (!error)
    error = stagedFileWrite(&file, 0, text.data, text.length);
  if (!error)
    error = stagedFilePublish(&file, path);
  stagedFileDrop(&file);
  return error;
}

static int writeInPlace(const char *path, MlirStringRef text) {
  FILE *out = fopen(path, "we");
  if (!out)
    return errno;
  int error = fwrite(text.data, 1, text.length, out) == text.length ? 0 : errno;
  return fclose(out) == 0 || error ? error : errno;
}

static int writeFile(const char *destination, MlirStringRef text) {
  char *path = findReplaceableFile(destination);
  int error = path ? replaceFile(path, text) : EPERM;
  free(path);
  // A file may be writable although its folder is not, or although it is a mount point.
  bool mayNotReplace = error == EPERM || error == EACCES || error == EROFS || error == EBUSY;
  return mayNotReplace ? writeInPlace(destination, text) : error;
}

bool reportWrite(const Report *report, const char *destination, MlirLocation location) {
  if (strcmp(destination, "-") == 0) {
    flockfile(stderr);
    printTable(report, stderr);
    funlockfile(stderr);
    return true;
  }
  char *text = reportToText(report, pathEndsWith(destination, ".json") ? PRERUN_REPORT_JSON
                                                                       : PRERUN_REPORT_DOT);
  int error = writeFile(destination, ref(text));
  free(text);
  return !error ||
         errorAt(location, "cannot write the report '%s': %s", destination, strerror(error));
}
