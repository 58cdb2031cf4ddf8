#include "passes/ops/table.h"

const OpRow utilRows[] = {
    {"util.func", .traits = TRAIT_FUNCTION},
    {"util.global.load", .mayTrap = neverTraps},
    {"util.initializer", .traits = TRAIT_INITIALIZER},
    {"util.optimization_barrier", .neverFolds = REASON_BARRIER},
    {"util.return", .traits = TRAIT_TERMINATOR | TRAIT_NO_EFFECT},
    {"util.unfoldable_constant", .neverFolds = REASON_BARRIER},
    {"util.", .traits = 0},
};

const OpRow flowRows[] = {
    {"flow.tensor.constant", .traits = TRAIT_CONSTANT, .mayTrap = neverTraps},
    {"flow.tensor.dynamic_constant", .neverFolds = REASON_BARRIER},
    {"flow.", .traits = 0},
};
