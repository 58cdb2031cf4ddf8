// The options that `prerun` shares with the passes that are its steps.

#ifndef PRERUN_DRIVER_OPTIONS_H
#define PRERUN_DRIVER_OPTIONS_H

#include "capi/bridge/pass.h"
#include "prerun-c/Passes.h"

extern const BridgePassOption parametersOption, paramNamesOption, exportOption, constArgsOption,
    entryOption, inputShapesOption, maxGrowthOption, maxWorkOption, exactOption, hoistOption,
    reportOption;

/// All of the above, ended by a null pointer.
extern const BridgePassOption *const sharedOptions[];

/// Texts are empty where an option was not given, and live as long as the pass runs.
typedef struct {
  const char *parameters, *paramNames, *exportPath, *constArgs, *entry, *inputShapes, *report;
  int64_t maxGrowth;
  /// Negative for the default.
  int64_t maxWork;
  bool exact, hoist;
  /// False for a pass that only prepares for a later fold, as split and absorb do.
  bool folds;
  /// From an embedder. Its `options` are not to be read.
  PrerunPassConfig config;
} Options;

/// Whether large constants leave the IR, for a file or for a store.
static inline bool isExporting(const Options *options) {
  return *options->exportPath || !prerunParameterStoreIsNull(options->config.exported);
}

/// Empty if the pass lacks the option.
const char *optionText(const BridgePass *pass, const char *const *values,
                       const BridgePassOption *option);

/// False after an error that names the option, or the environment variable.
bool readOptions(const BridgePass *pass, const char *const *values, MlirLocation location,
                 Options *options);

#endif // PRERUN_DRIVER_OPTIONS_H
