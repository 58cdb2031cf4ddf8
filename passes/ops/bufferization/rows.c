#include "passes/ops/table.h"

const OpRow bufferizationRows[] = {
    {"bufferization.alloc_tensor", .traits = TRAIT_ALLOCATES},
    {"bufferization.", .traits = 0},
};
