// JAX passes a loop the weights that its body reads as values that it carries, unchanged.

#include "passes/ops/stablehlo/stablehlo.h"

enum { CONDITION, BODY, NUM_REGIONS };

MlirBlock findWhileInvariants(MlirOperation op, bool *operands) {
  intptr_t count = mlirOperationGetNumOperands(op);
  // A sharding would list the results.
  bool fits = opIs(op, "stablehlo.while") && mlirOperationGetNumRegions(op) == NUM_REGIONS &&
              mlirOperationGetNumResults(op) == count && !reasonNeverToFold(op);
  for (intptr_t r = 0; fits && r < NUM_REGIONS; ++r)
    fits = exitOfRegion(op, r).ptr && mlirBlockGetNumArguments(opBlock(op, r)) == count;
  MlirOperation exit = fits ? exitOfRegion(op, BODY) : (MlirOperation){NULL};
  if (!fits || mlirOperationGetNumOperands(exit) != count)
    return (MlirBlock){NULL};
  for (intptr_t i = 0; i < count; ++i) {
    MlirValue argument = mlirBlockGetArgument(opBlock(op, BODY), i);
    MlirValue tested = mlirBlockGetArgument(opBlock(op, CONDITION), i);
    MlirType type = operandType(op, i);
    operands[i] &= mlirValueEqual(mlirOperationGetOperand(exit, i), argument) &&
                   mlirTypeEqual(mlirValueGetType(argument), type) &&
                   mlirTypeEqual(mlirValueGetType(tested), type) &&
                   mlirTypeEqual(resultType(op, i), type);
  }
  return opBlock(op, BODY);
}

void dropWhileInvariants(MlirOperation op, const bool *operands) {
  intptr_t count = mlirOperationGetNumOperands(op);
  bridgeOpEraseOperands(exitOfRegion(op, BODY), operands);
  MlirOperationState state = mlirOperationStateGet(opName(op), mlirOperationGetLocation(op));
  for (intptr_t i = 0; i < count; ++i) {
    MlirValue operand = mlirOperationGetOperand(op, i);
    MlirType type = resultType(op, i);
    if (operands[i])
      continue;
    mlirOperationStateAddOperands(&state, 1, &operand);
    mlirOperationStateAddResults(&state, 1, &type);
  }
  for (intptr_t r = 0; r < NUM_REGIONS; ++r) {
    for (intptr_t i = count - 1; i >= 0; --i) {
      if (!operands[i])
        continue;
      mlirValueReplaceAllUsesOfWith(mlirBlockGetArgument(opBlock(op, r), i),
                                    mlirOperationGetOperand(op, i));
      mlirBlockEraseArgument(opBlock(op, r), (unsigned)i);
    }
    MlirRegion region = mlirRegionCreate();
    mlirRegionTakeBody(region, mlirOperationGetRegion(op, r));
    mlirOperationStateAddOwnedRegions(&state, 1, &region);
  }
  MlirOperation loop = insertBefore(op, mlirOperationCreate(&state));
  bridgeOpSetAttributes(loop, bridgeOpGetAttributes(op));
  for (intptr_t i = 0, next = 0; i < count; ++i)
    mlirValueReplaceAllUsesOfWith(mlirOperationGetResult(op, i),
                                  operands[i] ? mlirOperationGetOperand(op, i)
                                              : mlirOperationGetResult(loop, next++));
  mlirOperationDestroy(op);
}
