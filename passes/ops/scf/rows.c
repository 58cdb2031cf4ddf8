#include "passes/ops/table.h"

const OpRow scfRows[] = {
    {"scf.for", .traits = TRAIT_ABSORBS_CASTS},
    {"scf.", .traits = TRAIT_PLAIN_REGIONS},
};
