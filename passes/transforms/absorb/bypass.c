#include "passes/transforms/absorb/bypass.h"

#include "passes/analysis/purity.h"
#include "passes/transforms/absorb/casts.h"
#include "passes/transforms/absorb/chain.h"

typedef struct {
  MlirOperation op;
  int operand;
} Use;

void redirectShapeUses(MlirValue value, MlirOperation except, MlirValue other) {
  Use *uses = NULL;
  FOR_EACH_USE (use, value) {
    if (!mlirOperationEqual(mlirOpOperandGetOwner(use), except) && usesOnlyShape(use))
      arrput(uses, ((Use){mlirOpOperandGetOwner(use), (int)mlirOpOperandGetOperandNumber(use)}));
  }
  for (ptrdiff_t i = 0; i < arrlen(uses); ++i)
    mlirOperationSetOperand(uses[i].op, uses[i].operand, other);
  arrfree(uses);
}

MlirValue destinationOf(MlirOperation op) {
  Structure structure;
  return readStructure(op, &structure) ? mlirOperationGetOperand(op, structure.numInputs)
                                       : (MlirValue){NULL};
}

/// An op that wrote over the result must not come to write over the input, which may be the
/// caller's.
static void bypass(Rewriter *rewriter, MlirOperation op, MlirValue replacement) {
  MlirValue result = mlirOperationGetResult(op, 0);
  if (!mlirValueIsNull(destinationOf(op)))
    redirectShapeUses(result, op, destinationOf(op));
  rewriterRelease(rewriter, result);
  mlirValueReplaceAllUsesOfWith(result, replacement);
}

static void bypassIfIdle(Rewriter *rewriter, MlirOperation op) {
  Structure generic;
  if (mlirOperationGetNumResults(op) != 1 ||
      !mlirValueIsABlockArgument(
          mlirOperationGetOperand(mlirBlockGetTerminator(opBlock(op, 0)), 0)) ||
      !readStructure(op, &generic))
    return;
  MlirValue yielded = yieldedValue(&generic);
  int operand = (int)mlirBlockArgumentGetArgNumber(yielded);
  if (mlirBlockEqual(blockOfValue(yielded), generic.body) &&
      matchesResultLayout(&generic, operand) && opIsRemovable(op, rewriter->analyses.symbols))
    bypass(rewriter, op, mlirOperationGetOperand(op, operand));
}

void bypassOp(Rewriter *rewriter, MlirOperation op, MlirValue replacement) {
  MlirOperation owner = opOnTensors(op);
  if (mlirOperationEqual(owner, op)) {
    bypass(rewriter, op, replacement);
    return;
  }
  rewriterReplaceScalar(rewriter, op, replacement);
  bypassIfIdle(rewriter, owner);
}

void bypassRoundTrip(Rewriter *rewriter, MlirOperation cast) {
  enum { MOST_COPIES = 16 };
  if (!isCastToHalf(cast))
    return;
  MlirOperation owner = opOnTensors(cast);
  MlirValue whole = mlirOperationGetResult(owner, 0);
  MlirValue value = mlirOperationGetOperand(cast, 0), result = mlirOperationGetResult(cast, 0);
  for (int step = 0; value.ptr && step < MOST_COPIES && !isCastFromHalf(definingOp(value)); ++step)
    value = sameElementsBefore(value);
  if (mlirValueIsNull(value) || !isCastFromHalf(definingOp(value)))
    return;
  value = mlirOperationGetOperand(definingOp(value), 0);
  if (mlirTypeEqual(mlirValueGetType(value), mlirValueGetType(result)) &&
      mlirBlockEqual(blockOfValue(value), blockOfValue(result))) {
    bypassOp(rewriter, cast, value);
    return;
  }
  // The two casts lie in different bodies.
  value = mlirValueIsABlockArgument(value) ? sameElementsBefore(value) : (MlirValue){NULL};
  if (value.ptr && mlirValueEqual(sameElementsBefore(whole), result) &&
      mlirTypeEqual(mlirValueGetType(value), mlirValueGetType(whole)) &&
      typeHasStaticShape(mlirValueGetType(whole)))
    bypass(rewriter, owner, value);
}
