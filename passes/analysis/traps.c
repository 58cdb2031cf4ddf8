// MLIR calls many ops speculatable whose lowerings divide by zero or read out of bounds, so its
// word is only where this starts.

#include "passes/analysis/traps.h"

static bool readLiteralInteger(MlirValue value, int64_t *number) {
  MlirOperation op = definingOp(value);
  if (mlirOperationIsNull(op) || !bridgeOpIsConstantLike(op))
    return false;
  MlirAttribute attribute = bridgeOpGetConstantValue(op);
  if (mlirAttributeIsADenseIntElements(attribute) && mlirDenseElementsAttrIsSplat(attribute))
    attribute = mlirDenseElementsAttrGetSplatValue(attribute);
  if (!mlirAttributeIsAInteger(attribute))
    return false;
  MlirType type = mlirAttributeGetType(attribute);
  if (mlirTypeIsAInteger(type) && mlirIntegerTypeGetWidth(type) > 64)
    return false;
  *number = mlirIntegerAttrGetValueSInt(attribute);
  return true;
}

static bool isDivision(MlirOperation op) {
  return opIs(op, "arith.remsi") || opIs(op, "arith.remui") || opIs(op, "arith.floordivsi") ||
         opIs(op, "tosa.intdiv") || opIs(op, "math.ipowi");
}

static bool extractsWithinBounds(MlirOperation extract) {
  int64_t index;
  for (intptr_t i = 1; i < mlirOperationGetNumOperands(extract); ++i)
    if (!readLiteralInteger(mlirOperationGetOperand(extract, i), &index) || index < 0 ||
        index >= mlirShapedTypeGetDimSize(operandType(extract, 0), i - 1))
      return false;
  return true;
}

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
  if (bridgeOpIsTerminator(op) || opIs(op, "linalg.index") ||
      opIs(op, "ml_program.global_load_const") || opIs(op, "ml_program.global_load"))
    return false;
  if (opIs(op, "tensor.extract"))
    return !extractsWithinBounds(op);
  int64_t operand;
  if (isDivision(op))
    return !readLiteralInteger(mlirOperationGetOperand(op, 1), &operand) || operand <= 0;
  // An affine map may divide by a symbol.
  return !bridgeOpIsSpeculatable(op) || refStartsWith(opName(op), "affine.") ||
         (takesTensor && takesIndex && !bridgeOpIsStructured(op)) || opIs(op, "tensor.gather") ||
         opIs(op, "tensor.scatter") || opIs(op, "tosa.gather") || opIs(op, "tosa.scatter") ||
         opIs(op, "tosa.table");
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
  search->isFound = opIs(op, "cf.assert") ||
                    (!opIsPure(search->purity, op) && !opIs(op, "bufferization.alloc_tensor") &&
                     !bridgeOpGetEffects(op, -1, &reads, &writes));
  return search->isFound ? MlirWalkResultInterrupt : MlirWalkResultAdvance;
}

bool opMayExit(Purity *purity, MlirOperation op) {
  ExitSearch search = {purity, false};
  mlirOperationWalk(op, findExit, &search, MlirWalkPreOrder);
  return search.isFound;
}
