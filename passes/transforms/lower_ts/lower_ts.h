// ts-lower: turns `ts` into upstream dialects.

#ifndef PRERUN_LOWER_TS_LOWER_TS_H
#define PRERUN_LOWER_TS_LOWER_TS_H

#include "capi/bridge/pass.h"

extern const BridgePass lowerTsPass;

#endif // PRERUN_LOWER_TS_LOWER_TS_H
