#include "passes/ops/table.h"

const OpRow cfRows[] = {
    {"cf.assert", .traits = TRAIT_ASSERTS},
    {"cf.", .traits = 0},
};
