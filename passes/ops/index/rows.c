#include "passes/ops/table.h"

const OpRow indexRows[] = {
    {"index.sizeof", .traits = TRAIT_SELF_CONTAINED},
    {"index.", .traits = 0},
};
