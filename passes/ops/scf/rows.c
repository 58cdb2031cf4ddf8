#include "passes/ops/scf/control_flow.h"

const OpRow scfRows[] = {
    {"scf.execute_region", .rule = {runExecuteRegion, READS_ELEMENTS}},
    {"scf.for", .rule = {runFor, MOVES_ELEMENTS}, .traits = TRAIT_ABSORBS_CASTS},
    {"scf.forall", .rule = {runForall, MOVES_ELEMENTS}},
    {"scf.if", .rule = {runIf, READS_ELEMENTS}},
    {"scf.index_switch", .rule = {runSwitch, READS_ELEMENTS}},
    {"scf.parallel", .rule = {runParallel, MOVES_ELEMENTS}},
    {"scf.while", .rule = {runWhile, MOVES_ELEMENTS}, .parameter = CONDITION_PASSES_VALUES},
    {"scf.", .traits = TRAIT_PLAIN_REGIONS},
};
