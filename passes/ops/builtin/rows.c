#include "passes/ops/table.h"

const OpRow builtinRows[] = {
    {"builtin.unrealized_conversion_cast", .traits = TRAIT_REINTERPRETS},
    {"builtin.", .traits = 0},
};
