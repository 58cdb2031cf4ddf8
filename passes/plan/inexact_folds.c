#include "passes/plan/inexact_folds.h"

#include "passes/ops/interpreter/converter.h"
#include "passes/ops/roles.h"
#include "passes/ops/work.h"

static bool givesFloats(MlirOperation op) {
  return mlirOperationGetNumResults(op) && mlirTypeIsAFloat(elementTypeOf(resultType(op, 0)));
}

/// Whether the op adds or multiplies into an output of the structured op around it.
static bool accumulatesFloats(MlirOperation op) {
  Arithmetic arithmetic = opRowOf(op)->arithmetic;
  MlirOperation parent = mlirOperationGetParentOperation(op);
  if ((arithmetic != ARITHMETIC_ADD && arithmetic != ARITHMETIC_MULTIPLY) || !givesFloats(op) ||
      !bridgeOpIsStructured(parent))
    return false;
  intptr_t numInputs = mlirOperationGetNumOperands(parent) - mlirOperationGetNumResults(parent);
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); ++i) {
    MlirValue operand = mlirOperationGetOperand(op, i);
    if (mlirValueIsABlockArgument(operand) &&
        mlirBlockEqual(blockOfValue(operand), mlirOperationGetBlock(op)) &&
        mlirBlockArgumentGetArgNumber(operand) >= numInputs)
      return true;
  }
  return false;
}

/// As a scatter does, unless its region only returns the update.
static bool combinesInAnyOrder(MlirOperation op) {
  intptr_t regions = mlirOperationGetNumRegions(op);
  if (!regions || !opHas(op, TRAIT_INEXACT) || !givesFloats(op))
    return false;
  // Nothing has verified an unregistered op in an arm that was not taken.
  MlirBlock body = opBlock(op, regions - 1);
  return body.ptr && !mlirOperationEqual(mlirBlockGetFirstOperation(body), blockLastOp(body));
}

static Inexact searchOps(InexactSearch *search, MlirOperation root, bool isLowering);

static Inexact searchFunction(InexactSearch *search, MlirOperation function, bool isLowering) {
  // The evaluator goes no deeper.
  enum { MOST_NESTED = 256 };
  if (hmgeti(search->functions, function) < 0 && search->depth < MOST_NESTED) {
    hmput(search->functions, function, INEXACT_NONE);
    ++search->depth;
    int found = (int)searchOps(search, function, isLowering);
    --search->depth;
    hmput(search->functions, function, found);
  }
  return (Inexact)hmget(search->functions, function);
}

/// Linalg fixes the order of a sum. A front end's dialect does not, although its lowering has one.
static Inexact judgeOp(InexactSearch *search, MlirOperation op, bool isLowering) {
  MlirOperation callee = calleeByRow(op, search->symbols);
  if (callee.ptr)
    return searchFunction(search, callee, isLowering);
  if (opRowOf(op)->converter && !opHas(op, TRAIT_INLINED)) {
    MlirOperation lowered = converterLookup(op, NULL).function;
    return lowered.ptr ? searchFunction(search, lowered, true) : INEXACT_NONE;
  }
  if (!mlirOperationGetNumOperands(op))
    return INEXACT_NONE;
  if (workOf(op).isTranscendental)
    return INEXACT_TRANSCENDENTAL;
  bool isSum = opIsFrontEnd(op) ? opHas(op, TRAIT_INEXACT) && givesFloats(op)
                                : isLowering && accumulatesFloats(op);
  return isSum || combinesInAnyOrder(op) ? INEXACT_SUM_ORDER : INEXACT_NONE;
}

static Inexact searchOps(InexactSearch *search, MlirOperation root, bool isLowering) {
  Inexact found = INEXACT_NONE;
  FOR_EACH_NESTED_OP_SKIPPING (op, root, opRowOf(op)->converter) {
    Inexact own = judgeOp(search, op, isLowering);
    found = own > found ? own : found;
  }
  return found;
}

Inexact findInexactFold(InexactSearch *search, MlirOperation root) {
  return searchOps(search, root, false);
}
