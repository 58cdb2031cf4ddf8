#include "passes/ops/affine/evaluation.h"

#define EXPANSION "affine-expand-index-ops"

/// Any of these may trap, since a map may divide by a symbol.
const OpRow affineRows[] = {
    {"affine.apply", .scalar = {applyMap, OP_ADD, 0}},
    {"affine.delinearize_index", .lowering = &delinearization, .pipeline = EXPANSION},
    {"affine.for", .rule = {runAffineFor, MOVES_ELEMENTS}, .traits = TRAIT_ABSORBS_CASTS},
    {"affine.if", .rule = {runAffineIf, READS_ELEMENTS}},
    {"affine.linearize_index", .lowering = &loweringOnElements, .pipeline = EXPANSION},
    {"affine.max", .scalar = {applyMap, OP_MAX_SIGNED, 0}},
    {"affine.min", .scalar = {applyMap, OP_MIN_SIGNED, 0}},
    {"affine.yield", .mayTrap = neverTraps},
    {"affine.", .traits = TRAIT_SELF_CONTAINED | TRAIT_PLAIN_REGIONS, .mayTrap = alwaysMayTrap},
};
