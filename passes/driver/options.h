// The options that `prerun` shares with the passes that are its steps.

#ifndef PRERUN_DRIVER_OPTIONS_H
#define PRERUN_DRIVER_OPTIONS_H

#include "capi/bridge/pass.h"
#include "passes/plan/session.h"

extern const BridgePassOption parametersOption, paramNamesOption, exportOption, constArgsOption,
    entryOption, inputShapesOption, maxGrowthOption, maxWorkOption, exactOption, hoistOption,
    reportOption, renameOption, exportAsOption, overlayOption, lowerWithOption, dryRunOption,
    checkOption, checkInputsOption;

/// The position of the pass's option of that name, or -1.
ptrdiff_t findOption(const BridgePass *pass, const char *name);

/// Fails if a value is empty, has a stray quote, or runs into the next option, as in
/// `export=a,exact=true`.
MUST_USE Status checkOptionTexts(const BridgePass *pass, const char *const *values,
                                 MlirLocation location);

/// Empty if the pass lacks the option.
const char *optionText(const BridgePass *pass, const char *const *values,
                       const BridgePassOption *option);

/// An error names the option, or the environment variable.
MUST_USE Status readOptions(const BridgePass *pass, const char *const *values,
                            MlirLocation location, Options *options);

#endif // PRERUN_DRIVER_OPTIONS_H
