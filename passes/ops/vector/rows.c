#include "passes/ops/table.h"

const OpRow vectorRows[] = {
    {"vector.", .traits = TRAIT_PLAIN_ACCESS},
};
