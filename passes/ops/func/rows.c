#include "passes/ops/table.h"

/// MLIR's interfaces for calls and functions say all that there is to say about these ops.
const OpRow funcRows[] = {
    {"func.", .traits = 0},
};
