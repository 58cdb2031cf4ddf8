// What a run folded, what it left and why.

#ifndef PRERUN_PLAN_REPORT_H
#define PRERUN_PLAN_REPORT_H

#include "capi/core/reason.h"
#include "capi/core/support.h"
#include "prerun-c/Report.h"

typedef enum {
  OUTCOME_FOLDED,
  OUTCOME_HOISTED,
  OUTCOME_STAYED,
  /// Lifted out of a body, or a broadcast that a body no longer reads.
  OUTCOME_SPLIT,
  /// Arithmetic on an activation that went into a filter and a bias.
  OUTCOME_ABSORBED,
  /// A copy of a weight whose consumer now reads the weight itself.
  OUTCOME_FUSED,
  /// A copy of a widened weight, which now comes before the widening.
  OUTCOME_MOVED,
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

/// A report keeps names and locations, which the context owns, so its ops may be erased.
typedef struct {
  ReportEntry *entries;
  ReportTime *times;
  PrerunReportParameter *parameters;
  /// Owns the texts of `parameters`. Null if there are none.
  MlirContext context;
  PrerunReportTotals totals;
  /// The entries of the ops that stayed, which a later stage may yet move. An stb_ds map.
  struct {
    MlirOperation key;
    int value;
  } *stayed;
} Report;

/// These do nothing to a null report, and ignore an entry of -1.
void reportDestroy(Report *report);
int reportAddOp(Report *report, MlirOperation op, OpOutcome outcome, Reason reason, int64_t bytes);
void reportAddInput(Report *report, int entry, int input);
void reportAddConstant(Report *report, int entry, MlirStringRef name, int64_t bytes);
void reportAddGlobal(Report *report, int entry, MlirStringRef name, int64_t bytes);
void reportAddFreed(Report *report, int64_t bytes);

/// The entry that says that `op` stayed, or -1. `report` is not null.
int reportFindStayed(Report *report, MlirOperation op);

typedef struct {
  char text[24];
} SizeText;

/// Such as "12 B" or "1.5 MiB".
SizeText sizeText(int64_t bytes);

#endif // PRERUN_PLAN_REPORT_H
