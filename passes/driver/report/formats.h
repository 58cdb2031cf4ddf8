// The forms that a report is written in, and the words and figures that they share.

#ifndef PRERUN_DRIVER_REPORT_FORMATS_H
#define PRERUN_DRIVER_REPORT_FORMATS_H

#include "passes/plan/report.h"

/// The caller frees it.
char *reportToText(const Report *report, PrerunReportFormat format);

void printTable(const Report *report, FILE *out);
void printJson(const Report *report, FILE *out);
void printGraph(const Report *report, FILE *out);

/// The text is static.
const char *outcomeName(OpOutcome outcome);

/// With a count of 0. All zero for INEXACT_NONE.
PrerunReportInexact describeInexact(Inexact kind);

int64_t countOutcome(const Report *report, OpOutcome outcome);

/// As MLIR prints it, without "loc()". The caller frees it.
char *locationToText(MlirLocation location);

/// What a reader must know to take the figures rightly, as an stb_ds array of sentences that the
/// caller frees.
char **collectNotes(const Report *report);

/// A user's text as a person can read it: with MLIR's escapes if it has a control character or is
/// not UTF-8, and with its middle left out if it is longer than `most`. The caller frees it.
char *displayText(MlirContext context, MlirStringRef text, size_t most);

/// As MLIR escapes a string, without the quotes. The caller frees it.
char *escapeText(MlirContext context, MlirStringRef text);

static inline const char *plural(int64_t count) { return count == 1 ? "" : "s"; }

/// Whether it is "-", or a path that ends in ".json" or ".dot".
bool isReportDestination(const char *destination);

/// In prerun-opt, a file waits for the end of the pipeline.
MUST_USE Status reportWrite(const Report *report, const char *destination, MlirLocation location);

#endif // PRERUN_DRIVER_REPORT_FORMATS_H
