#include "passes/ops/stablehlo/stablehlo.h"

const OpRow stablehloRows[] = {
    {"stablehlo.after_all", .neverFolds = REASON_EFFECT},
    {"stablehlo.all_gather", .neverFolds = REASON_SHARDED},
    {"stablehlo.all_reduce", .neverFolds = REASON_SHARDED},
    {"stablehlo.all_to_all", .neverFolds = REASON_SHARDED},
    {"stablehlo.async_done", .neverFolds = REASON_EFFECT},
    {"stablehlo.async_start", .neverFolds = REASON_EFFECT},
    {"stablehlo.broadcast_in_dim", .traits = TRAIT_BROADCASTS},
    {"stablehlo.collective_broadcast", .neverFolds = REASON_SHARDED},
    {"stablehlo.collective_permute", .neverFolds = REASON_SHARDED},
    {"stablehlo.composite", .callee = "decomposition"},
    {"stablehlo.constant", .traits = TRAIT_CONSTANT},
    {"stablehlo.create_token", .neverFolds = REASON_EFFECT},
    {"stablehlo.cross-replica-sum", .neverFolds = REASON_SHARDED},
    {"stablehlo.custom_call", .neverFolds = REASON_EFFECT},
    {"stablehlo.infeed", .neverFolds = REASON_EFFECT},
    {"stablehlo.optimization_barrier", .neverFolds = REASON_BARRIER},
    {"stablehlo.outfeed", .neverFolds = REASON_EFFECT},
    {"stablehlo.partition_id", .neverFolds = REASON_SHARDED},
    {"stablehlo.recv", .neverFolds = REASON_EFFECT},
    {"stablehlo.reduce_scatter", .neverFolds = REASON_SHARDED},
    {"stablehlo.replica_id", .neverFolds = REASON_SHARDED},
    {"stablehlo.return", .traits = TRAIT_TERMINATOR | TRAIT_NO_EFFECT},
    {"stablehlo.rng", .neverFolds = REASON_EFFECT},
    {"stablehlo.rng_bit_generator", .neverFolds = REASON_EFFECT},
    {"stablehlo.send", .neverFolds = REASON_EFFECT},
    {"stablehlo.", .model = &stablehloModel},
};

const OpRow chloRows[] = {
    {"chlo.constant", .traits = TRAIT_CONSTANT},
    {"chlo.", .model = &stablehloModel},
};
