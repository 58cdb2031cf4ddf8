#include "passes/ops/affine/evaluation.h"
#include "passes/ops/shapes/common.h"

#define EXPANSION "affine-expand-index-ops"

/// Any of these may trap, since a map may divide by a symbol.
const OpRow affineRows[] = {
    {"affine.apply", .scalar = {applyMap, OP_ADD, 0}, .shapes.inferValues = inferByFolder},
    {"affine.delinearize_index", .lowering = &delinearization, .pipeline = EXPANSION},
    {"affine.for", .rule = {runAffineFor, MOVES_ELEMENTS}, .compile = compileAffineFor,
     .traits = TRAIT_ABSORBS_CASTS,
     .shapes.flow = &(const Flow){.enterTo = FIRST_REGION, .loopFrom = FIRST_REGION}},
    {"affine.if", .rule = {runAffineIf, READS_ELEMENTS}, .compile = compileAffineIf,
     .shapes.flow = &(const Flow){.exitFrom = EVERY_REGION}},
    {"affine.linearize_index", .lowering = &loweringOnElements, .pipeline = EXPANSION},
    {"affine.max", .scalar = {applyMap, OP_MAX_SIGNED, 0}, .shapes.inferValues = inferByFolder},
    {"affine.min", .scalar = {applyMap, OP_MIN_SIGNED, 0}, .shapes.inferValues = inferByFolder},
    {"affine.yield", .mayTrap = neverTraps},
    {"affine.", .traits = TRAIT_PLAIN_ACCESS | TRAIT_SELF_CONTAINED | TRAIT_PLAIN_REGIONS,
     .mayTrap = alwaysMayTrap},
};
