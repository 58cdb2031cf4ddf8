// The size of a model's weights.

#ifndef PRERUN_PLAN_MODEL_SIZE_H
#define PRERUN_PLAN_MODEL_SIZE_H

#include "capi/bridge/queries.h"

typedef struct {
  int64_t bytes;
  /// What the splats would take if they were written out.
  int64_t splatBytes;
} ModelSize;

/// The constants, the immutable globals that are loaded, and the arguments that are weights or that
/// hoisting prepares. Each counts once, with or without a value.
ModelSize measureModel(MlirOperation module, BridgeSymbolCache *symbols);

/// Whether a function's argument is one of those.
bool argumentHoldsWeight(MlirOperation function, intptr_t position);

#endif // PRERUN_PLAN_MODEL_SIZE_H
