// Resources whose blobs were stripped, and the names that their keys stand for.

#ifndef PRERUN_BIND_RESOURCE_KEYS_H
#define PRERUN_BIND_RESOURCE_KEYS_H

#include "passes/transforms/bind/match.h"

/// The attributes of `op` that are resources without a blob, as an stb_ds array that the caller
/// frees. Only an op without operands can be a constant or a global.
MlirNamedAttribute *findStrippedResources(MlirOperation op);

/// Whether the key is the one that the printer gives to every resource that it leaves out.
static inline bool isElidedKey(MlirStringRef key) { return refStartsWith(key, "__elided__"); }

/// Sets `mayBeRenumbered`. `ops` is an stb_ds array of all the module's ops.
void findRenumberedKeys(const MlirOperation *ops, WantedTensor *wanted);

/// An error if the search for `key` led to `position` only by a number that MLIR may have added,
/// and a tensor without that number fits as well. The position may be -1.
char *checkKeyIsCertain(PrerunParameterStore store, const WantedTensor *tensor, const char *key,
                        ptrdiff_t position);

/// Fills in the null entries of `names`, which has one for each wanted tensor, where that is a
/// resource's key that the store knows in another spelling. The caller frees each.
void respellResourceKeys(PrerunParameterStore store, const WantedTensor *wanted, char **names);

#endif // PRERUN_BIND_RESOURCE_KEYS_H
