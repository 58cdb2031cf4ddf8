// The forms that a report is written in.

#ifndef PRERUN_REPORT_FORMATS_H
#define PRERUN_REPORT_FORMATS_H

#include "passes/report/report.h"

#include <stdio.h>

void printTable(const Report *report, FILE *out);
void printJson(const Report *report, FILE *out);
void printGraph(const Report *report, FILE *out);

const char *outcomeName(OpOutcome outcome);
const char *reasonKey(Reason reason);
const char *reasonWords(Reason reason);
int64_t countOutcome(const Report *report, OpOutcome outcome);
double totalSeconds(const Report *report);

/// As MLIR prints it, without "loc()". The caller frees it.
char *locationToText(MlirLocation location);

#endif // PRERUN_REPORT_FORMATS_H
