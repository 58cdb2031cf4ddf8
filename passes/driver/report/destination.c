// Where `report=` sends a report.

#include "capi/parameters/transaction.h"
#include "passes/driver/report/formats.h"

bool isReportDestination(const char *destination) {
  return strcmp(destination, "-") == 0 || pathEndsWith(destination, ".json") ||
         pathEndsWith(destination, ".dot");
}

static bool writeFile(const char *path, MlirStringRef text, MlirLocation location) {
  Output *output;
  int error = outputOpen(OUTPUT_REPORT, path, false, &output);
  if (!error)
    error = stagedFileWrite(&output->file, 0, text.data, text.length);
  if (!error)
    return transactionAdd(output, location);
  char *message = outputDescribeError(output, error);
  errorAt(location, "%s", message);
  free(message);
  outputDestroy(output);
  return false;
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
  bool isWritten = writeFile(destination, ref(text), location);
  free(text);
  return isWritten;
}
