// Tells after which op each tensor can be freed, so that a run does not hold every activation.

#ifndef PRERUN_DRIVER_CHECK_LAST_USES_H
#define PRERUN_DRIVER_CHECK_LAST_USES_H

#include "capi/core/ir.h"

/// An entry of an stb_ds map from an op to the stb_ds array of tensors that nothing after it reads.
typedef struct {
  MlirOperation key;
  MlirValue *value;
} LastUses;

/// It leaves out the tensors that are read in other blocks of their region.
LastUses *findLastUses(MlirOperation module);
void lastUsesDestroy(LastUses *lastUses);

#endif // PRERUN_DRIVER_CHECK_LAST_USES_H
