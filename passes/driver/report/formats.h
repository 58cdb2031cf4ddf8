// The forms that a report is written in, and the words and figures that they share.

#ifndef PRERUN_DRIVER_REPORT_FORMATS_H
#define PRERUN_DRIVER_REPORT_FORMATS_H

#include "passes/plan/report.h"
#include "prerun-c/Report.h"

#include <stdio.h>

/// The caller frees it.
char *reportToText(const Report *report, PrerunReportFormat format);

void printTable(const Report *report, FILE *out);
void printJson(const Report *report, FILE *out);
void printGraph(const Report *report, FILE *out);

/// These texts are static.
const char *outcomeName(OpOutcome outcome);
const char *reasonKey(Reason reason);
const char *reasonWords(Reason reason);

int64_t countOutcome(const Report *report, OpOutcome outcome);
double totalSeconds(const Report *report);

/// As MLIR prints it, without "loc()". The caller frees it.
char *locationToText(MlirLocation location);

typedef struct {
  char text[24];
} SizeText;

/// Such as "12 B" or "1.5 MiB".
SizeText sizeText(int64_t bytes);

#endif // PRERUN_DRIVER_REPORT_FORMATS_H
