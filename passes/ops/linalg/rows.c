#include "passes/ops/table.h"

static bool isDestination(MlirOperation op, intptr_t operand) {
  return operand == 1 && operandHasStaticShape(op, operand);
}

const OpRow linalgRows[] = {
    {"linalg.fill", .copy = COPY_FILL},
    {"linalg.generic", .traits = TRAIT_GENERIC},
    {"linalg.index", .traits = TRAIT_LOOP_INDEX | TRAIT_SELF_CONTAINED, .mayTrap = neverTraps},
    {"linalg.pack", .isUnread = isDestination},
    {"linalg.softmax", .traits = TRAIT_INEXACT, .isUnread = isDestination},
    {"linalg.unpack", .isUnread = isDestination},
    {"linalg.", .traits = TRAIT_PLAIN_REGIONS},
};
