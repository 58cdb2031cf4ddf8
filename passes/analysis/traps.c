// MLIR calls many ops speculatable whose lowerings divide by zero or read out of bounds, so being
// speculatable is not enough here.

#include "passes/analysis/traps.h"

#include "passes/ops/roles.h"
#include "passes/ops/weights.h"

static bool mayTrapItself(MlirOperation op) {
  bool takesTensor = false, takesIndex = false;
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); ++i) {
    MlirType type = operandType(op, i);
    // Dynamic sizes may turn out not to match.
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

bool opMayTrap(MlirOperation op) {
  FOR_EACH_NESTED_OP (inner, op)
    if (mayTrapItself(inner))
      return true;
  return false;
}

/// `*effort` bounds the calls followed, and so ends a recursion.
static bool mayTrapWithin(MlirOperation op, BridgeSymbolCache *symbols, int *effort) {
  FOR_EACH_NESTED_OP (inner, op) {
    MlirOperation callee = calleeOf(inner, symbols);
    if (!callee.ptr && mayTrapItself(inner))
      return true;
    if (!callee.ptr)
      continue;
    // Branches between blocks may loop for ever.
    if (--*effort < 0 || !functionHasBody(callee) ||
        !mlirBlockIsNull(mlirBlockGetNextInRegion(opBlock(callee, 0))))
      return true;
    FOR_EACH_OP (own, opBlock(callee, 0))
      if (mayTrapWithin(own, symbols, effort))
        return true;
  }
  return false;
}

bool opOrCalleeMayTrap(MlirOperation op, BridgeSymbolCache *symbols) {
  int effort = 256;
  return mayTrapWithin(op, symbols, &effort);
}

bool opMayExit(Purity *purity, MlirOperation op) {
  bool reads, writes;
  // The assertions in the body of a structured op are its own bounds checks.
  FOR_EACH_NESTED_OP_SKIPPING (inner, op, bridgeOpIsStructured(inner))
    if (!bridgeOpIsStructured(inner) &&
        (opHas(inner, TRAIT_ASSERTS) ||
         (!opIsPure(purity, inner) && !opHas(inner, TRAIT_ALLOCATES) && !opAccessesGlobal(inner) &&
          !bridgeOpGetEffects(inner, -1, &reads, &writes))))
      return true;
  return false;
}
