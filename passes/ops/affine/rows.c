#include "passes/ops/table.h"

/// Any of these may trap, since a map may divide by a symbol.
const OpRow affineRows[] = {
    {"affine.for", .traits = TRAIT_ABSORBS_CASTS},
    {"affine.yield", .mayTrap = neverTraps},
    {"affine.", .traits = TRAIT_SELF_CONTAINED | TRAIT_PLAIN_REGIONS, .mayTrap = alwaysMayTrap},
};
