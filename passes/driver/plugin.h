// The table of Prerun's passes.

#ifndef PRERUN_DRIVER_PLUGIN_H
#define PRERUN_DRIVER_PLUGIN_H

#include "capi/bridge/pass.h"

/// Null if there is none of that name.
const BridgePass *findPass(MlirStringRef name);

#endif // PRERUN_DRIVER_PLUGIN_H
