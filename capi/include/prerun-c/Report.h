// What a run of a pass folded, what it left and why. The words are those of the JSON report.

#ifndef PRERUN_C_REPORT_H
#define PRERUN_C_REPORT_H

#include "prerun-c/DataType.h"
#include "prerun-c/Support.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Lent to the `onReport` of a PrerunPassConfig.
typedef struct PrerunReport {
  const void *ptr;
} PrerunReport;

typedef struct PrerunReportTotals {
  /// The values that were stored, their bytes, and the bytes that calls no longer read.
  int64_t numConstants, storedBytes, freedBytes;
  int64_t numExported, exportedBytes;
  /// The globals that hold hoisted values, and their bytes.
  int64_t numGlobals, hoistedBytes;
  double seconds;
  /// The max-growth that would take all the work that stayed for it, or 0 if none did.
  int64_t neededGrowth;
} PrerunReportTotals;

/// One op, which may no longer exist. All but `inputs` live as long as the context.
typedef struct PrerunReportEntry {
  MlirStringRef opName;
  MlirLocation location;
  /// Such as "folded", "hoisted" or "stayed".
  const char *outcome;
  /// Why it stayed: a key such as "max-growth", and the same in words. Null if there is no reason.
  const char *reason, *why;
  /// Of its results, as if none were a splat.
  int64_t bytes;
  /// Of the constant that took its place. Empty if that has none.
  MlirStringRef name;
  /// The entries whose results it uses. They live as long as the report.
  const int *inputs;
  intptr_t numInputs;
} PrerunReportEntry;

/// A parameter that was not read just as the model names and types it. The texts live as long as
/// the context.
typedef struct PrerunReportParameter {
  /// The model's name for it, its name in the checkpoint, and the file that holds it. The last is
  /// empty for a tensor from memory, and both for one that was left for run time.
  MlirStringRef name, storedName, file;
  /// How it was found: by its "name", a "prefix", "rename", as "tied" to another, or by a
  /// "resource-key" in another spelling. Or "missing", if it was left for run time.
  const char *match;
  /// They differ if it was converted, and are PRERUN_UNDEFINED if it is missing.
  PrerunDataType storedType, type;
} PrerunReportParameter;

typedef enum PrerunReportFormat {
  PRERUN_REPORT_TABLE,
  PRERUN_REPORT_JSON,
  PRERUN_REPORT_DOT
} PrerunReportFormat;

PRERUN_CAPI_EXPORTED PrerunReportTotals prerunReportGetTotals(PrerunReport report);

PRERUN_CAPI_EXPORTED intptr_t prerunReportGetNumEntries(PrerunReport report);

/// All zero if `index` is out of range.
PRERUN_CAPI_EXPORTED PrerunReportEntry prerunReportGetEntry(PrerunReport report, intptr_t index);

PRERUN_CAPI_EXPORTED intptr_t prerunReportGetNumParameters(PrerunReport report);

/// All zero if `index` is out of range.
PRERUN_CAPI_EXPORTED PrerunReportParameter prerunReportGetParameter(PrerunReport report,
                                                                    intptr_t index);

/// Writes the text that `report=` does.
PRERUN_CAPI_EXPORTED void prerunReportPrint(PrerunReport report, PrerunReportFormat format,
                                            MlirStringCallback callback, void *userData);

#ifdef __cplusplus
}
#endif

#endif // PRERUN_C_REPORT_H
