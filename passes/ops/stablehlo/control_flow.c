// Evaluates StableHLO's if, case and while, and checks the regions of ops in generic form.

#include "passes/ops/interpreter/control_flow.h"

#include "passes/ops/stablehlo/stablehlo.h"

MlirOperation exitOfRegion(MlirOperation op, intptr_t r) {
  MlirBlock block = r < mlirOperationGetNumRegions(op) ? opBlock(op, r) : (MlirBlock){NULL};
  bool isOneBlock = block.ptr && mlirBlockIsNull(mlirBlockGetNextInRegion(block));
  MlirOperation last = isOneBlock ? blockLastOp(block) : (MlirOperation){NULL};
  return opIs(last, "stablehlo.return") ? last : (MlirOperation){NULL};
}

bool requireRegion(Call *call, intptr_t r, MlirType *arguments, MlirType *results) {
  MlirOperation exit = exitOfRegion(call->op, r);
  MlirBlock block = exit.ptr ? mlirOperationGetBlock(exit) : (MlirBlock){NULL};
  bool fits = exit.ptr && mlirBlockGetNumArguments(block) == arrlen(arguments) &&
              mlirOperationGetNumOperands(exit) == arrlen(results);
  for (intptr_t i = 0; fits && i < arrlen(arguments); ++i)
    fits = mlirTypeEqual(mlirValueGetType(mlirBlockGetArgument(block, i)), arguments[i]);
  for (intptr_t i = 0; fits && i < arrlen(results); ++i)
    fits = mlirTypeEqual(operandType(exit, i), results[i]);
  arrfree(arguments);
  arrfree(results);
  return fits || engineFail(call->engine, REASON_UNSUPPORTED_OP);
}

static MlirType *resultTypes(const Call *call) {
  MlirType *types = NULL;
  for (int i = 0; i < call->numResults; ++i)
    arrput(types, resultType(call->op, i));
  return types;
}

/// The one operand of a branch, an integer of `bits`.
static bool readSelector(Call *call, int bits, int64_t *selector) {
  if (call->numOperands != 1 || call->operands[0]->shape.rank ||
      operandElement(call, 0).kind != ELEMENT_INTEGER || operandElement(call, 0).bits != bits)
    return engineFail(call->engine, REASON_UNSUPPORTED_OP);
  *selector = operandInteger(call, 0);
  return true;
}

static bool runArm(Call *call, intptr_t arm) {
  return requireRegion(call, arm, NULL, resultTypes(call)) &&
         runRegion(call->evaluator, regionOf(call, arm), NULL, call->results);
}

bool runStablehloIf(Call *call) {
  int64_t holds = 0;
  return readSelector(call, 1, &holds) && runArm(call, !holds);
}

/// An index that is out of range takes the last branch.
int chooseStablehloCase(MlirOperation op, int64_t index) {
  int64_t last = maxInt(mlirOperationGetNumRegions(op) - 1, 0);
  return (int)(index < 0 || index > last ? last : index);
}

bool runStablehloCase(Call *call) {
  int64_t index = 0;
  return readSelector(call, 32, &index) && runArm(call, chooseStablehloCase(call->op, index));
}

bool runStablehloWhile(Call *call) {
  bool keepsTypes = call->numOperands == call->numResults;
  for (int i = 0; keepsTypes && i < call->numResults; ++i)
    keepsTypes = mlirTypeEqual(operandType(call->op, i), resultType(call->op, i));
  if (!keepsTypes)
    return engineFail(call->engine, REASON_UNSUPPORTED_OP);
  MlirType *condition = NULL;
  arrput(condition, rankZeroType(mlirIntegerTypeGet(call->engine->context, 1)));
  return requireRegion(call, 0, resultTypes(call), condition) &&
         requireRegion(call, 1, resultTypes(call), resultTypes(call)) && runWhile(call);
}
