// The head of a report in words: what a call gained, and whether the answers can have changed.

#ifndef PRERUN_DRIVER_REPORT_SUMMARY_H
#define PRERUN_DRIVER_REPORT_SUMMARY_H

#include "passes/plan/report.h"

/// One figure, before and after the run. `change` is empty if there is none, or it is unknown.
typedef struct {
  const char *name;
  SizeText before, after, change;
} Gain;

enum { NUM_CALL_GAINS = 4 };

void describeCall(PrerunReportCall call, Gain gains[NUM_CALL_GAINS]);
Gain describeModel(const Report *report);

/// One line or more, each between `before` and `after`. They hold no user's text.
void printExactness(const Report *report, const char *before, const char *after, FILE *out);

/// The part of the table before its rows.
void printSummary(const Report *report, FILE *out);

#endif // PRERUN_DRIVER_REPORT_SUMMARY_H
