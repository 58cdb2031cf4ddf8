// MLIR calls many ops speculatable whose lowerings divide by zero or read out of bounds, so its
// word is only where this starts.

#include "passes/analysis/traps.h"

#include "passes/ops/roles.h"
#include "passes/ops/table.h"

static bool mayTrapItself(MlirOperation op) {
  bool takesTensor = false, takesIndex = false;
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); ++i) {
    MlirType type = operandType(op, i);
    // Sizes that are open may not match.
    if (!typeHasStaticShape(type))
      return true;
    takesTensor |= mlirTypeIsAShaped(type);
    takesIndex |= mlirTypeIsAIndex(type);
  }
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); ++i)
    if (!typeHasStaticShape(resultType(op, i)))
      return true;
  if (opRowOf(op)->mayTrap)
    return opRowOf(op)->mayTrap(op);
  return !bridgeOpIsSpeculatable(op) || (takesTensor && takesIndex && !bridgeOpIsStructured(op));
}

static MlirWalkResult findTrap(MlirOperation op, void *isFound) {
  *(bool *)isFound = mayTrapItself(op);
  return *(bool *)isFound ? MlirWalkResultInterrupt : MlirWalkResultAdvance;
}

bool opMayTrap(MlirOperation op) {
  bool mayTrap = false;
  mlirOperationWalk(op, findTrap, &mayTrap, MlirWalkPreOrder);
  return mayTrap;
}

typedef struct {
  Purity *purity;
  bool isFound;
} ExitSearch;

static MlirWalkResult findExit(MlirOperation op, void *userData) {
  ExitSearch *search = userData;
  // The assertions in such a body are its own bounds checks.
  if (bridgeOpIsStructured(op))
    return MlirWalkResultSkip;
  bool reads, writes;
  search->isFound =
      opHas(op, TRAIT_ASSERTS) || (!opIsPure(search->purity, op) && !opHas(op, TRAIT_ALLOCATES) &&
                                   !bridgeOpGetEffects(op, -1, &reads, &writes));
  return search->isFound ? MlirWalkResultInterrupt : MlirWalkResultAdvance;
}

bool opMayExit(Purity *purity, MlirOperation op) {
  ExitSearch search = {purity, false};
  mlirOperationWalk(op, findExit, &search, MlirWalkPreOrder);
  return search.isFound;
}
