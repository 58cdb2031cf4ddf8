#include "passes/transforms/sink/cloning.h"

#include "capi/core/attribute_data.h"
#include "capi/core/data_type.h"
#include "passes/ops/literal.h"
#include "passes/ops/roles.h"
#include "passes/ops/weights.h"
#include "passes/plan/copies.h"

/// Whether `value` is defined in a region of `op`.
static bool valueIsInside(MlirValue value, MlirOperation op) {
  return opIsWithin(mlirBlockGetParentOperation(blockOfValue(value)), op);
}

static bool hasZeros(MlirType type) {
  return mlirTypeIsARankedTensor(type) && typeHasStaticShape(type) &&
         elementOf(type).kind != ELEMENT_NONE &&
         mlirTypeEqual(storedTypeOf(type), elementTypeOf(type));
}

/// JAX passes the symbolic sizes to every function, even to those that have no use for them.
static bool isUnread(SinkRound *round, MlirOperation op, intptr_t operand) {
  MlirOperation callee = calleeOf(op, round->rewriter.analyses.symbols);
  return callee.ptr && functionHasBody(callee) && opTableConverters()
             ? !valueIsUsed(mlirBlockGetArgument(opBlock(callee, 0), operand))
             : operandIsUnread(op, operand);
}

MlirValue *readsOfPureOp(SinkRound *round, MlirOperation op) {
  MlirValue *reads = NULL;
  bool isPure = true;
  FOR_EACH_NESTED_OP_SKIPPING (inner, op, !isPure) {
    bool isNested = !mlirOperationEqual(inner, op);
    // An op that is lowered is judged whole.
    if (!isNested || !opRowOf(op)->converter)
      isPure &= opIsPure(&round->purity, inner) && (isNested || !opHas(op, TRAIT_LOOP_INDEX));
    for (intptr_t i = 0; isPure && i < mlirOperationGetNumOperands(inner); ++i) {
      MlirValue operand = mlirOperationGetOperand(inner, i);
      bool getsZeros = isUnread(round, inner, i) && stepOfValue(round, operand) < 0 &&
                       hasZeros(mlirValueGetType(operand));
      if (!getsZeros && !(isNested && valueIsInside(operand, op)))
        arrput(reads, operand);
    }
  }
  if (!isPure)
    arrfree(reads);
  return reads;
}

bool stepCanBeCopied(SinkRound *round, MlirOperation op) {
  FOR_EACH_NESTED_OP (inner, op)
    for (intptr_t i = 0; i < mlirOperationGetNumOperands(inner); ++i) {
      MlirValue operand = mlirOperationGetOperand(inner, i);
      if (stepOfValue(round, operand) < 0 && !valueIsInside(operand, op) &&
          !hasZeros(mlirValueGetType(operand)))
        return false;
    }
  return true;
}

static MlirValue draftZeros(Draft *draft, MlirType type) {
  static const uint64_t zero[2];
  MlirValue zeros = insertLiteral(draft->anchor, draft->location,
                                  attributeFromData(type, zero, true), type, false);
  arrput(draft->ops, definingOp(zeros));
  return zeros;
}

void copyOp(SinkRound *round, Draft *draft, MlirOperation op, ValueCopy **copies) {
  MlirOperation copy = mlirOperationClone(op);
  FOR_EACH_NESTED_OP (inner, copy) {
    --*round->budget;
    for (intptr_t i = 0; i < mlirOperationGetNumOperands(inner); ++i) {
      MlirValue operand = mlirOperationGetOperand(inner, i), own = hmget(*copies, operand);
      if (!valueIsInside(operand, copy))
        mlirOperationSetOperand(inner, i,
                                own.ptr ? own : draftZeros(draft, mlirValueGetType(operand)));
    }
  }
  arrput(draft->ops, insertBefore(draft->anchor, copy));
  for (intptr_t i = 0; i < mlirOperationGetNumResults(copy); ++i) {
    MlirValue result = mlirOperationGetResult(op, i);
    hmput(*copies, result, mlirOperationGetResult(copy, i));
  }
}

void markAsReadOnly(SinkRound *round, MlirValue value) {
  while (opIsView(definingOp(value)))
    value = mlirOperationGetOperand(definingOp(value), 0);
  MlirOperation op = definingOp(value);
  if (op.ptr && (opIsConstant(op) ||
                 !mlirOperationIsNull(loadedImmutableGlobal(op, round->rewriter.analyses.symbols))))
    markNewConstant(value);
}
