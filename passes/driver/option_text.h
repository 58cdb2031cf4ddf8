// Finds the slips of typing that MLIR's option parser takes for part of a value.

#ifndef PRERUN_DRIVER_OPTION_TEXT_H
#define PRERUN_DRIVER_OPTION_TEXT_H

#include "capi/bridge/pass.h"

/// False, after an error, if a value is empty, has a stray quote, or runs into the next option, as
/// in `export=a,exact=true`.
bool checkOptionTexts(const BridgePass *pass, const char *const *values, MlirLocation location);

#endif // PRERUN_DRIVER_OPTION_TEXT_H
