// The `prerun` pass, and the passes that run some of its steps alone.

#ifndef PRERUN_DRIVER_PIPELINE_H
#define PRERUN_DRIVER_PIPELINE_H

#include "capi/bridge/pass.h"

extern const BridgePass prerunPass, constPropagatePass, foldPass, splitPass, absorbPass, hoistPass;

#endif // PRERUN_DRIVER_PIPELINE_H
