// What the steps of one run of a pass share.

#ifndef PRERUN_PLAN_SESSION_H
#define PRERUN_PLAN_SESSION_H

#include "capi/parameters/file_id.h"
#include "passes/analysis/cache.h"
#include "passes/driver/options.h"
#include "passes/plan/report.h"
#include "passes/transforms/refine/refine.h"
#include "prerun-c/Parameters.h"

typedef struct {
  MlirOperation module;
  Options options;
  /// Null without `parameters=` or an embedder's store.
  PrerunParameterStore parameters;
  /// The names of parameters that became resources, whose own keys MLIR may have changed. An
  /// stb_ds map; the text lives as long as the context.
  struct {
    MlirAttribute key;
    MlirStringRef value;
  } *parameterNames;
  /// Left by a stage that did not change the module, for the next.
  AnalysisCache analyses;
  struct ConversionCache *conversions;
  /// All that the pipeline reads, as an stb_ds array.
  FileId *inputFiles;
  /// Whether a later pass has `export=` as its `parameters=`.
  bool isExportReadLater;
  /// Null without `export=`.
  char *spillFolder;
  /// Those that shape refinement has given.
  Warnings *warnings;
  /// Null unless somebody will read it.
  Report *report;
} Session;

#endif // PRERUN_PLAN_SESSION_H
