// Finds the tables that an integer picks rows from, as a token's number does from an embedding.

#ifndef PRERUN_OPS_LOOKUPS_H
#define PRERUN_OPS_LOOKUPS_H

#include "capi/core/ir.h"

/// The smallest extent that `value` indexes, itself or through integers that are computed from it.
/// 0 if it indexes none.
int64_t shortestTableIndexedBy(MlirValue value, BridgeSymbolCache *symbols);

#endif // PRERUN_OPS_LOOKUPS_H
