// What a run folded, what it left and why.

#ifndef PRERUN_PLAN_REPORT_H
#define PRERUN_PLAN_REPORT_H

#include "capi/core/support.h"
#include "passes/eval/reason.h"

typedef enum {
  OUTCOME_FOLDED,
  OUTCOME_HOISTED,
  OUTCOME_STAYED,
  /// Lifted out of a body, or a broadcast that a body no longer reads.
  OUTCOME_SPLIT,
  /// Arithmetic on an activation that went into a filter and a bias.
  OUTCOME_ABSORBED,
  /// Split or absorb had to leave it.
  OUTCOME_KEPT,
  NUM_OUTCOMES
} OpOutcome;

typedef struct {
  MlirIdentifier op;
  MlirLocation location;
  OpOutcome outcome;
  Reason reason;
  /// Of its results, as if none were a splat.
  int64_t bytes;
  /// Of the constant or global that took its place, if that has a name.
  MlirStringRef name;
  /// An stb_ds array of the entries whose results it uses.
  int *inputs;
} ReportEntry;

typedef struct {
  const char *stage;
  double seconds;
} ReportTime;

/// It refers to the context's names and locations, but never looks into an op that it has told of.
typedef struct {
  ReportEntry *entries;
  ReportTime *times;
  int64_t numConstants, storedBytes, freedBytes, numExported, exportedBytes;
  int64_t numGlobals, hoistedBytes;
  /// The entries of the ops that stayed, which a later stage may yet move. An stb_ds map.
  struct {
    MlirOperation key;
    int value;
  } *stayed;
} Report;

/// Empty, and owned by the caller.
Report *reportCreate(void);

/// These do nothing to a null report, and ignore an entry of -1.
void reportDestroy(Report *report);
int reportAddOp(Report *report, MlirOperation op, OpOutcome outcome, Reason reason, int64_t bytes);
void reportAddInput(Report *report, int entry, int input);
void reportAddConstant(Report *report, int entry, MlirStringRef name, int64_t bytes);
void reportAddGlobal(Report *report, int entry, MlirStringRef name, int64_t bytes);
void reportAddFreed(Report *report, int64_t bytes);
void reportAddExport(Report *report, int64_t numTensors, int64_t bytes);
void reportAddTime(Report *report, const char *stage, double seconds);

/// The entry that says that `op` stayed, or -1. `report` is not null.
int reportFindStayed(Report *report, MlirOperation op);

/// Whether it is "-", or a path that ends in ".json" or ".dot".
bool isReportDestination(const char *destination);

/// In prerun-opt, a file waits for the end of the pipeline. False after an error.
bool reportWrite(const Report *report, const char *destination, MlirLocation location);

#endif // PRERUN_PLAN_REPORT_H
