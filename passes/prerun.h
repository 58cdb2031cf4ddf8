// The `prerun` pass, and the passes that run some of its steps alone.

#ifndef PRERUN_PASSES_PRERUN_H
#define PRERUN_PASSES_PRERUN_H

#include "capi/bridge/pass.h"

extern const BridgePass prerunPass, constPropagatePass, foldPass, splitPass, absorbPass, hoistPass;

#endif // PRERUN_PASSES_PRERUN_H
