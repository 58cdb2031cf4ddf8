// What the steps of one run of a pass share.

#ifndef PRERUN_PLAN_SESSION_H
#define PRERUN_PLAN_SESSION_H

#include "capi/parameters/file_id.h"
#include "passes/analysis/cache.h"
#include "passes/plan/report.h"
#include "prerun-c/Passes.h"

/// How the output names exported tensors.
typedef enum { EXPORT_AS_DEFAULT, EXPORT_AS_GLOBALS, EXPORT_AS_ARGUMENTS } ExportForm;

/// The options of a pass, as the driver has parsed them.
/// Texts are empty where an option was not given, and live as long as the pass runs.
typedef struct {
  const char *parameters, *paramNames, *exportPath, *constArgs, *entry, *inputShapes, *report;
  const char *rename, *checkInputs;
  ExportForm exportAs;
  /// The budget is the larger of these: bytes, and a share of the model's weights.
  int64_t maxGrowth;
  double maxGrowthPercent;
  /// Negative for the default.
  int64_t maxWork;
  bool exact, hoist, overlay, check, dryRun;
  /// False for a pass that only prepares for a later fold, as split and absorb do.
  bool folds;
  /// From an embedder. Its `options` are not to be read.
  PrerunPassConfig config;
} Options;

/// Whether large constants leave the IR, for a file or for a store.
static inline bool isExporting(const Options *options) {
  return *options->exportPath || !prerunParameterStoreIsNull(options->config.exported);
}

/// An stb_ds set of the warnings given so far, each as its text around its location. Runs that
/// share one do not repeat each other.
typedef struct {
  MlirLocation key;
} Warnings;

/// An entry of an stb_ds map from an attribute to the name of its data. The context owns the text.
typedef struct {
  MlirAttribute key;
  MlirStringRef value;
} AttributeName;

/// Sums of sizes can pass 64 bits, when many values are of an absurd size.
__extension__ typedef __int128 Bytes;

/// Kept by growth.c.
typedef struct {
  /// Whether the first plan has set it up, and whether from the note of an earlier run.
  bool isOpen, hasNote;
  /// Whether the budget has held work back, and whether a stage stored more than it freed.
  bool hasRefused, hasGrown;
  /// The model's weights as they came, max-growth in bytes, and the one that would refuse nothing.
  int64_t weights, limit, needed;
  /// The growth so far, which may be negative, and what the refused work would have added.
  Bytes spent, withheld;
} GrowthBudget;

typedef struct {
  MlirOperation module;
  Options options;
  GrowthBudget growth;
  /// Null without `parameters=` or an embedder's store.
  PrerunParameterStore parameters;
  /// The names of parameters that became resources, whose own keys MLIR may have changed.
  AttributeName *parameterNames;
  /// Left by a stage that did not change the module, for the next.
  AnalysisCache analyses;
  struct ConversionCache *conversions;
  /// The files that the pipeline reads, as an stb_ds array.
  FileId *inputFiles;
  /// Whether a later pass has `export=` as its `parameters=`.
  bool isExportReadLater;
  /// Whether such a pass could take any checkpoint, and not only the module's own export.
  bool isExportBoundLater;
  /// Whether the process is prerun-opt or mlir-opt, and not an embedder's.
  bool isInTool;
  /// Whether the tool runs the pipeline on several parts of its input, by --split-input-file.
  bool isInputSplit;
  /// Whether an earlier run in the same tool has bound weights from `parameters=`.
  bool wasFileBoundBefore;
  /// Whether this run has given a weight its value.
  bool hasBoundParameters;
  /// Where large temporaries may go. Null without `export=`.
  char *spillFolder;
  /// The warnings that shape refinement has given.
  Warnings *warnings;
  /// Null unless somebody will read it.
  Report *report;
} Session;

#endif // PRERUN_PLAN_SESSION_H
