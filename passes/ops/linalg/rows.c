#include "passes/ops/linalg/packing_ops.h"

static bool isDestination(MlirOperation op, intptr_t operand) {
  return operand == 1 && operandHasStaticShape(op, operand);
}

static bool runLoopIndex(Call *call) {
  int64_t loop = mlirIntegerAttrGetValueInt(opAttribute(call->op, "dim"));
  return setResult(call, valueOfInteger(sizeof(int64_t), call->evaluator->point[loop]));
}

static const Lowering decomposition = {.shapeUse = KEEPS_SHAPE};

const OpRow linalgRows[] = {
    {"linalg.fill", .copy = COPY_FILL},
    {"linalg.generic", .traits = TRAIT_GENERIC},
    {"linalg.index", .rule = {runLoopIndex, READS_ELEMENTS},
     .traits = TRAIT_LOOP_INDEX | TRAIT_SELF_CONTAINED, .mayTrap = neverTraps},
    {"linalg.pack", .rule = {runPack, MOVES_ELEMENTS}, .isUnread = isDestination},
    {"linalg.softmax", .lowering = &decomposition, .traits = TRAIT_INEXACT,
     .isUnread = isDestination},
    {"linalg.unpack", .rule = {runUnpack, MOVES_ELEMENTS}, .isUnread = isDestination},
    {"linalg.", .traits = TRAIT_PLAIN_REGIONS},
};
