#include "passes/transforms/absorb/casts.h"

#include "passes/ops/roles.h"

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

/// Whether the loops of an elementwise op go through the input as they go through the result.
static bool readsInOrder(const Structure *structure, int input) {
  Axes own = axesOfType(operandType(structure->op, input));
  Axes result = axesOfType(resultType(structure->op, 0));
  return axesIntoLoops(&own, operandMap(structure, input)) &&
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
  if (mlirOperationGetNumResults(op) != 1 || readsDestination(op) ||
      !readStructure(op, &structure) || !isElementwise(&structure))
    return none;
  if (isResult)
    return yieldedValue(&structure);
  int input = inputOfArgument(&structure, value);
  return input >= 0 && readsInOrder(&structure, input) ? mlirOperationGetOperand(op, input) : none;
}
