#include "passes/ops/table.h"

const OpRow ptrRows[] = {
    {"ptr.", .traits = TRAIT_PLAIN_ACCESS},
};
