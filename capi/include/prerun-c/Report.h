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
  /// How many of `numConstants` repeat one number, and so take no space.
  int64_t numSplats;
  /// The size of the model's weights, in the module or outside it. A splat counts as nothing.
  int64_t modelBytesBefore, modelBytesAfter;
  /// Whether nothing was done that can change a bit of an answer.
  bool isBitExact;
  bool isDryRun;
} PrerunReportTotals;

/// The work of one call, as the IR spells it: each op reads its operands and writes its results,
/// and nothing is fused. Hoisted work is not a part of it.
typedef struct PrerunReportCost {
  /// A multiply and an add are two in `arithmetic`. A body's ops are no part of `ops`.
  int64_t ops, arithmetic, bytesRead, bytesWritten;
  /// Any of these makes the figures lower bounds: a dynamic extent counts as 1, an unknown op only
  /// writes its results, a loop of unknown length runs once, and a branch takes its cheapest arm.
  bool hasDynamicShapes, hasUnknownOps, hasUnknownControlFlow;
} PrerunReportCost;

/// A function that `entry=` names, or else the public one that does the most.
typedef struct PrerunReportCall {
  /// It lives as long as the context.
  MlirStringRef function;
  PrerunReportCost before, after;
  /// Of the arguments that are not declared to be weights.
  int64_t inputBytes;
} PrerunReportCall;

/// One way in which the run may have changed the last bits of an answer. The texts are static.
typedef struct PrerunReportInexact {
  /// "absorbed", "merged", "narrowed", "transcendental" or "sum-order", and the same in words.
  const char *kind, *why;
  /// Of ops, or for "narrowed" of parameters.
  int64_t count;
} PrerunReportInexact;

/// What `check=true` found for one result.
typedef struct PrerunReportCheck {
  /// The function and the result's position, or a mutable global and -1. The name lives as long as
  /// the context.
  MlirStringRef name;
  intptr_t result;
  /// The largest difference, the largest that was allowed, and the largest finite value before.
  double difference, bound, magnitude;
} PrerunReportCheck;

/// One op, which may no longer exist. Its lists and `option` live as long as the report, and all
/// else as long as the context.
typedef struct PrerunReportEntry {
  MlirStringRef opName;
  MlirLocation location;
  /// Such as "folded", "hoisted" or "stayed".
  const char *outcome;
  /// Why it stayed: a key such as "max-growth", and the same in words. Null if there is no reason.
  const char *reason, *why;
  /// Of its results, as if none were a splat. An op in a body has a result at each point of the
  /// loops around it.
  int64_t bytes;
  /// Of the constant that took its place. Empty if that has none.
  MlirStringRef name;
  /// The entries whose results it uses.
  const int *inputs;
  intptr_t numInputs;
  /// If it stayed: up to four weights that it depends on, those without a value first, and then the
  /// largest. One without a name is given by its location.
  const MlirStringRef *weights;
  intptr_t numWeights;
  /// If it stayed: the options that would take it, such as "max-growth=12MiB", or null if none
  /// would. Words in capitals, as in "parameters=FILE", are for the user to fill in.
  const char *option;
  /// If it stayed: what `option` would do, or what else can be done.
  const char *hint;
  /// The `kind` of a PrerunReportInexact, or null.
  const char *inexact;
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

/// Each of the four getters below gives all zero if `index` is out of range.
PRERUN_CAPI_EXPORTED intptr_t prerunReportGetNumCalls(PrerunReport report);
PRERUN_CAPI_EXPORTED PrerunReportCall prerunReportGetCall(PrerunReport report, intptr_t index);

PRERUN_CAPI_EXPORTED intptr_t prerunReportGetNumInexact(PrerunReport report);
PRERUN_CAPI_EXPORTED PrerunReportInexact prerunReportGetInexact(PrerunReport report,
                                                                intptr_t index);

PRERUN_CAPI_EXPORTED intptr_t prerunReportGetNumChecks(PrerunReport report);
PRERUN_CAPI_EXPORTED PrerunReportCheck prerunReportGetCheck(PrerunReport report, intptr_t index);

/// What a dry run took for granted, as static sentences.
PRERUN_CAPI_EXPORTED intptr_t prerunReportGetNumAssumptions(PrerunReport report);
PRERUN_CAPI_EXPORTED const char *prerunReportGetAssumption(PrerunReport report, intptr_t index);

/// Writes the text that `report=` does.
PRERUN_CAPI_EXPORTED void prerunReportPrint(PrerunReport report, PrerunReportFormat format,
                                            MlirStringCallback callback, void *userData);

#ifdef __cplusplus
}
#endif

#endif // PRERUN_C_REPORT_H
