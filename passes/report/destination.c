// Where `report=` sends a report. A file is written in place, as mlir-opt's own output is, so that
// a caller who holds it open sees the report.

#include "capi/parameters/files.h"
#include "passes/report/formats.h"

#include <errno.h>

bool isReportDestination(const char *destination) {
  return strcmp(destination, "-") == 0 || pathEndsWith(destination, ".json") ||
         pathEndsWith(destination, ".dot");
}

/// Returns 0 or an errno value.
static int writeFile(const char *path, MlirStringRef text) {
  FILE *out = fopen(path, "we");
  if (!out)
    return errno;
  int error = fwrite(text.data, 1, text.length, out) == text.length ? 0 : errno;
  return fclose(out) == 0 || error ? error : errno;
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
