#include "passes/ops/linalg/packing_ops.h"
#include "passes/ops/linalg/shapes.h"

static bool isDestination(MlirOperation op, intptr_t operand) {
  return operand == 1 && operandHasStaticShape(op, operand);
}

static bool runLoopIndex(Call *call) {
  int64_t loop = mlirIntegerAttrGetValueInt(opAttribute(call->op, "dim"));
  return setResult(call, valueOfInteger(sizeof(int64_t), call->evaluator->point[loop]));
}

static const Lowering decomposition = {.shapeUse = KEEPS_SHAPE};

static const SizeOperands packTiles = {3, .attribute = "static_inner_tiles",
                                       .listsLastDimensions = true};
static const SizeOperands unpackTiles = {-1, 2, "static_inner_tiles", .listsLastDimensions = true,
                                         .describesOperand = true};

const OpRow linalgRows[] = {
    {"linalg.batch_matmul", .traits = TRAIT_CONTRACTS},
    {"linalg.batch_matvec", .traits = TRAIT_CONTRACTS},
    {"linalg.batch_reduce_matmul", .traits = TRAIT_CONTRACTS},
    {"linalg.batch_vecmat", .traits = TRAIT_CONTRACTS},
    {"linalg.contract", .traits = TRAIT_CONTRACTS},
    {"linalg.fill", .copy = COPY_FILL},
    {"linalg.generic", .traits = TRAIT_GENERIC},
    {"linalg.index", .rule = {runLoopIndex, READS_ELEMENTS},
     .traits = TRAIT_LOOP_INDEX | TRAIT_SELF_CONTAINED, .mayTrap = neverTraps},
    {"linalg.matmul", .traits = TRAIT_CONTRACTS},
    {"linalg.matvec", .traits = TRAIT_CONTRACTS},
    {"linalg.pack", .rule = {runPack, MOVES_ELEMENTS}, .traits = TRAIT_PACKS, .pads = true,
     .isUnread = isDestination, .shapes = {inferPack, .sizes = &packTiles}},
    {"linalg.softmax", .lowering = &decomposition, .traits = TRAIT_INEXACT,
     .isUnread = isDestination, .shapes.inferShapes = inferSameShape},
    {"linalg.unpack", .rule = {runUnpack, MOVES_ELEMENTS}, .isUnread = isDestination,
     .shapes = {inferUnpack, .sizes = &unpackTiles}},
    {"linalg.vecmat", .traits = TRAIT_CONTRACTS},
    {"linalg.", .traits = TRAIT_PLAIN_ACCESS | TRAIT_PLAIN_REGIONS},
};
