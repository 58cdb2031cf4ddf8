// The table of Prerun's passes.

#ifndef PRERUN_DRIVER_PLUGIN_H
#define PRERUN_DRIVER_PLUGIN_H

#include "capi/bridge/pass.h"

/// It has prerunGetNumPasses() entries, and none has null `options`.
extern const BridgePass passTable[];

/// Null if there is none of that name.
const BridgePass *findPass(MlirStringRef name);

#endif // PRERUN_DRIVER_PLUGIN_H
