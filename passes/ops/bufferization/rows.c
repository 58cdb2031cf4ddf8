#include "passes/ops/shapes/common.h"
#include "passes/ops/table.h"

const OpRow bufferizationRows[] = {
    {"bufferization.alloc_tensor", .traits = TRAIT_ALLOCATES,
     .shapes = {inferAllocation, .sizes = &(const SizeOperands){.segment = 0},
                .allowsEmpty = true}},
    {"bufferization.", .traits = 0},
};
