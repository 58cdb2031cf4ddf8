#include "passes/transforms/absorb/casts.h"

#include "passes/ops/roles.h"
#include "passes/plan/rewrite/broadcast_source.h"

#include <math.h>

MlirType halfTypeOfCast(MlirOperation op) {
  MlirType none = {NULL};
  if (opRowOf(op)->arithmetic != ARITHMETIC_CONVERT && opRowOf(op)->copy != COPY_CONVERT)
    return none;
  MlirType from = elementTypeOf(operandType(op, 0)), to = elementTypeOf(resultType(op, 0));
  if (mlirTypeIsAF32(to))
    return isHalfFloat(from) ? from : none;
  return mlirTypeIsAF32(from) && isHalfFloat(to) ? to : none;
}

bool readsDestination(MlirOperation op) {
  if (!bridgeOpIsStructured(op))
    return false;
  intptr_t last = mlirOperationGetNumOperands(op) - 1;
  return last < mlirBlockGetNumArguments(opBlock(op, 0)) &&
         valueIsUsed(mlirBlockGetArgument(opBlock(op, 0), last));
}

MlirValue inputBehind(MlirValue value) {
  if (!mlirValueIsABlockArgument(value))
    return (MlirValue){NULL};
  MlirOperation parent = mlirBlockGetParentOperation(blockOfValue(value));
  intptr_t position = mlirBlockArgumentGetArgNumber(value);
  return bridgeOpIsStructured(parent) &&
                 position < mlirOperationGetNumOperands(parent) - mlirOperationGetNumResults(parent)
             ? mlirOperationGetOperand(parent, position)
             : (MlirValue){NULL};
}

/// Whether the loops of an elementwise op go through the operand as they go through the result.
static bool readsInOrder(const Structure *structure, int operand) {
  Axes own = axesOfType(operandType(structure->op, operand));
  Axes result = axesOfType(resultType(structure->op, 0));
  return axesIntoLoops(&own, operandMap(structure, operand)) &&
         axesIntoLoops(&result, operandMap(structure, structure->numInputs)) &&
         own.count == result.count &&
         !memcmp(own.dimensions, result.dimensions, (size_t)own.count * sizeof(int));
}

MlirValue sameElementsBefore(MlirValue value) {
  MlirValue none = {NULL};
  bool isResult = mlirValueIsAOpResult(value);
  MlirOperation op =
      isResult ? definingOp(value) : mlirBlockGetParentOperation(blockOfValue(value));
  if (!mlirOperationGetNumRegions(op)) {
    CopyKind kind = opRowOf(op)->copy;
    return (opIsView(op) && kind != COPY_SLICE) || kind == COPY_CONVERT ? copiedValue(op) : none;
  }
  Structure structure;
  int operand = isResult ? 0 : (int)mlirBlockArgumentGetArgNumber(value);
  if (mlirOperationGetNumResults(op) != 1 || (readsDestination(op) && !opHas(op, TRAIT_GENERIC)) ||
      !(isResult ? readStructure(op, &structure) : readStructureAt(op, operand, &structure)) ||
      !visitsEachOnce(&structure, structure.numInputs))
    return none;
  if (isResult)
    return yieldedValue(&structure);
  return readsInOrder(&structure, operand) ? mlirOperationGetOperand(op, operand) : none;
}

static double searchScale(Rewriter *rewriter, MlirValue value, int depth) {
  enum { MOST_STEPS = 32 };
  MlirType element = elementTypeOf(mlirValueGetType(value));
  MlirOperation op = definingOp(value);
  bool mayBeConstant = opIsConstant(op) || isKnownConstant(rewriter, value);
  double number = mayBeConstant ? uniformFloat(rewriter, value) : (double)NAN;
  if (!isnan(number) || depth == MOST_STEPS)
    return number;
  if (opRowOf(op)->arithmetic == ARITHMETIC_CONVERT || opRowOf(op)->copy == COPY_CONVERT) {
    if (!mlirTypeIsAF32(element) && !mlirTypeIsAF64(element) && !isHalfFloat(element))
      return NAN;
    number = searchScale(rewriter, mlirOperationGetOperand(op, 0), depth + 1);
    return mlirFloatAttrGetValueDouble(
        mlirFloatAttrDoubleGet(mlirTypeGetContext(element), element, number));
  }
  MlirValue before = mlirOperationIsNull(op) ? inputBehind(value) : copiedValue(op);
  if (mlirValueIsNull(before) && mayBeConstant)
    before = sameElementsBefore(value);
  return mlirValueIsNull(before) ? (double)NAN : searchScale(rewriter, before, depth + 1);
}

double uniformScale(Rewriter *rewriter, MlirValue value) { return searchScale(rewriter, value, 0); }
