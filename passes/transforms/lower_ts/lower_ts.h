// ts-lower: turns `ts` into upstream dialects.

#ifndef PRERUN_LOWER_TS_LOWER_TS_H
#define PRERUN_LOWER_TS_LOWER_TS_H

#include "capi/bridge/pass.h"

void addLowerTsDialects(MlirDialectRegistry registry);

MlirLogicalResult runLowerTs(const BridgePass *pass, MlirOperation module,
                             const char *const *values);

#endif // PRERUN_LOWER_TS_LOWER_TS_H
