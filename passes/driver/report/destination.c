// Where `report=` sends a report.

#include "capi/parameters/transaction.h"
#include "passes/driver/report/formats.h"

bool isReportDestination(const char *destination) {
  return strcmp(destination, "-") == 0 || pathEndsWith(destination, ".json") ||
         pathEndsWith(destination, ".dot");
}

static Status writeFile(const char *path, MlirStringRef text, MlirLocation location) {
  Output *output;
  int error = outputOpen(OUTPUT_REPORT, path, false, &output);
  if (!error)
    error = stagedFileWrite(&output->file, 0, text.data, text.length);
  if (!error)
    return transactionAdd(output, location);
  Status status = emitIfError(location, outputDescribeError(output, error));
  outputDestroy(output);
  return status;
}

Status reportWrite(const Report *report, const char *destination, MlirLocation location) {
  if (strcmp(destination, "-") == 0) {
    flockfile(stderr);
    printTable(report, stderr);
    funlockfile(stderr);
    return STATUS_OK;
  }
  char *text = reportToText(report, pathEndsWith(destination, ".json") ? PRERUN_REPORT_JSON
                                                                       : PRERUN_REPORT_DOT);
  Status status = writeFile(destination, ref(text), location);
  free(text);
  return status;
}
