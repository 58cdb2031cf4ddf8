#include "passes/ops/stablehlo/stablehlo.h"

#define INDICES_FROM(position) .details = (&(const int){position})

static int64_t countLayers(MlirOperation slice, intptr_t operand) {
  if (operand < 1 || mlirOperationGetNumResults(slice) != 1)
    return 0;
  const int64_t *whole, *part;
  intptr_t rank = bridgeTypeGetShape(operandType(slice, 0), &whole);
  bool picks = operand <= rank && bridgeTypeGetShape(resultType(slice, 0), &part) == rank &&
               part[operand - 1] == 1;
  return picks ? maxInt(whole[operand - 1], 0) : 0;
}

/// The `parameter` of a binary op is its Combiner.
const OpRow stablehloRows[] = {
    {"stablehlo.add", .lowering = &stablehloAddition, .parameter = COMBINE_ADD},
    {"stablehlo.after_all", .neverFolds = REASON_EFFECT},
    {"stablehlo.all_gather", .neverFolds = REASON_SHARDED},
    {"stablehlo.all_reduce", .neverFolds = REASON_SHARDED},
    {"stablehlo.all_to_all", .neverFolds = REASON_SHARDED},
    {"stablehlo.and", .parameter = COMBINE_IDEMPOTENT},
    {"stablehlo.async_done", .neverFolds = REASON_EFFECT},
    {"stablehlo.async_start", .neverFolds = REASON_EFFECT},
    {"stablehlo.broadcast", .traits = TRAIT_BROADCASTS},
    {"stablehlo.broadcast_in_dim", .traits = TRAIT_BROADCASTS},
    {"stablehlo.case", .rule = {runStablehloCase, READS_ELEMENTS},
     .traits = TRAIT_NO_EFFECT | TRAIT_PLAIN_REGIONS,
     .flow = &(const Flow){.exitFrom = EVERY_REGION, .choose = chooseStablehloCase}},
    {"stablehlo.clamp", .lowering = &stablehloOrdering},
    {"stablehlo.collective_broadcast", .neverFolds = REASON_SHARDED},
    {"stablehlo.collective_permute", .neverFolds = REASON_SHARDED},
    {"stablehlo.compare", .lowering = &stablehloOrdering, .arithmetic = ARITHMETIC_COMPARE},
    {"stablehlo.composite", .callee = "decomposition"},
    {"stablehlo.constant", .traits = TRAIT_CONSTANT},
    {"stablehlo.convolution", .lowering = &stablehloConvolution},
    {"stablehlo.create_token", .neverFolds = REASON_EFFECT},
    {"stablehlo.cross-replica-sum", .neverFolds = REASON_SHARDED},
    {"stablehlo.custom_call", .neverFolds = REASON_EFFECT},
    {"stablehlo.divide", .lowering = &stablehloDivision},
    {"stablehlo.dot", .lowering = &stablehloContraction, .fusedOps = opsFusedIntoDot},
    {"stablehlo.dot_general", .lowering = &stablehloContraction, .fusedOps = opsFusedIntoDot},
    {"stablehlo.dynamic_broadcast_in_dim", .traits = TRAIT_BROADCASTS},
    {"stablehlo.dynamic_conv", .lowering = &stablehloConvolution},
    {"stablehlo.dynamic_reshape", .rule = {runStablehloDynamicReshape, READS_ELEMENTS},
     .traits = TRAIT_NO_EFFECT},
    {"stablehlo.dynamic_slice", .lowering = &stablehloIndexing, INDICES_FROM(1),
     .countLayers = countLayers},
    {"stablehlo.dynamic_update_slice", .lowering = &stablehloIndexing, INDICES_FROM(2)},
    {"stablehlo.einsum", .lowering = &stablehloContraction},
    {"stablehlo.gather", .lowering = &stablehloGather, INDICES_FROM(1)},
    {"stablehlo.get_dimension_size", .rule = {runStablehloDimensionSize, MOVES_ELEMENTS},
     .traits = TRAIT_NO_EFFECT, .isUnread = operandHasStaticShape},
    {"stablehlo.if", .rule = {runStablehloIf, READS_ELEMENTS},
     .traits = TRAIT_NO_EFFECT | TRAIT_PLAIN_REGIONS,
     .flow = &(const Flow){.exitFrom = EVERY_REGION, .choose = chooseBranch}},
    {"stablehlo.infeed", .neverFolds = REASON_EFFECT},
    {"stablehlo.maximum", .lowering = &stablehloOrdering, .parameter = COMBINE_IDEMPOTENT},
    {"stablehlo.minimum", .lowering = &stablehloOrdering, .parameter = COMBINE_IDEMPOTENT},
    {"stablehlo.multiply", .parameter = COMBINE_MULTIPLY},
    {"stablehlo.optimization_barrier", .neverFolds = REASON_BARRIER},
    {"stablehlo.or", .parameter = COMBINE_IDEMPOTENT},
    {"stablehlo.outfeed", .neverFolds = REASON_EFFECT},
    {"stablehlo.partition_id", .neverFolds = REASON_SHARDED},
    {"stablehlo.power", .lowering = &stablehloPower},
    {"stablehlo.recv", .neverFolds = REASON_EFFECT},
    {"stablehlo.reduce", .lowering = &stablehloReduction},
    {"stablehlo.reduce_precision", .lowering = &stablehloRounding},
    {"stablehlo.reduce_scatter", .neverFolds = REASON_SHARDED},
    {"stablehlo.reduce_window", .lowering = &stablehloReduction},
    {"stablehlo.remainder", .lowering = &stablehloDivision},
    {"stablehlo.replica_id", .neverFolds = REASON_SHARDED},
    {"stablehlo.reshape", .lowering = &stablehloReshape, .copy = COPY_RESHAPE},
    {"stablehlo.return", .traits = TRAIT_TERMINATOR | TRAIT_NO_EFFECT},
    {"stablehlo.rng", .neverFolds = REASON_EFFECT},
    {"stablehlo.rng_bit_generator", .neverFolds = REASON_EFFECT},
    {"stablehlo.scatter", .rule = {runStablehloScatter, READS_ELEMENTS},
     .traits = TRAIT_NO_EFFECT | TRAIT_INEXACT},
    {"stablehlo.select", .arithmetic = ARITHMETIC_SELECT},
    {"stablehlo.select_and_scatter", .rule = {runStablehloSelectAndScatter, READS_ELEMENTS},
     .traits = TRAIT_NO_EFFECT | TRAIT_INEXACT},
    {"stablehlo.send", .neverFolds = REASON_EFFECT},
    {"stablehlo.sort", .rule = {runStablehloSort, READS_ELEMENTS}, .traits = TRAIT_NO_EFFECT},
    {"stablehlo.while", .rule = {runStablehloWhile, READS_ELEMENTS},
     .traits = TRAIT_NO_EFFECT | TRAIT_PLAIN_REGIONS, .mayTrap = alwaysMayTrap,
     .flow = &(const Flow){.enterTo = EVERY_REGION, .loopFrom = SECOND_REGION}},
    {"stablehlo.xor", .parameter = COMBINE_XOR},
    {"stablehlo.", .lowering = &stablehloLowering, .model = &stablehloModel, .mayTrap = neverTraps,
     .work = stablehloWork},
};

const OpRow chloRows[] = {
    {"chlo.broadcast_add", .lowering = &stablehloAddition},
    {"chlo.broadcast_compare", .lowering = &stablehloOrdering},
    {"chlo.broadcast_divide", .lowering = &stablehloDivision},
    {"chlo.broadcast_maximum", .lowering = &stablehloOrdering},
    {"chlo.broadcast_minimum", .lowering = &stablehloOrdering},
    {"chlo.broadcast_power", .lowering = &stablehloPower},
    {"chlo.broadcast_remainder", .lowering = &stablehloDivision},
    {"chlo.constant", .traits = TRAIT_CONSTANT},
    {"chlo.ragged_dot", .lowering = &stablehloContraction},
    {"chlo.", .lowering = &stablehloLowering, .model = &stablehloModel, .mayTrap = neverTraps,
     .work = stablehloWork},
};
