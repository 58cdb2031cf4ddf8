// What one op does with its operands, as far as can be told from its row without running it.

#ifndef PRERUN_OPS_ROLES_H
#define PRERUN_OPS_ROLES_H

#include "passes/ops/table.h"

static inline bool opIsFrontEnd(MlirOperation op) { return opHas(op, TRAIT_FRONT_END); }

static inline bool feedsFrontEnd(MlirValue value) {
  return valueIsUsed(value) && opIsFrontEnd(mlirOpOperandGetOwner(mlirValueGetFirstUse(value)));
}

static inline bool opIsModule(MlirOperation op) {
  return !mlirOperationIsNull(op) && !mlirModuleIsNull(mlirModuleFromOperation(op));
}

/// If not, it may be a part of a device's code.
static inline bool opLiesOnlyInModules(MlirOperation op) {
  do
    op = mlirOperationGetParentOperation(op);
  while (opIsModule(op));
  return mlirOperationIsNull(op);
}

/// Whether the op ends the body of a structured op.
static inline bool opIsBodyYield(MlirOperation op) {
  return !mlirOperationIsNull(op) && bridgeOpIsTerminator(op) &&
         bridgeOpIsStructured(mlirOperationGetParentOperation(op));
}

static inline bool operandIsUnread(MlirOperation op, intptr_t operand) {
  return opRowOf(op)->isUnread && opRowOf(op)->isUnread(op, operand);
}

/// These two are for structured ops. The first tells whether the loops write every element of the
/// output at this operand position.
bool structuredOpOverwritesAll(MlirOperation op, intptr_t output);
bool isUnreadByBody(MlirOperation op, intptr_t operand);

static inline bool operandMustBeLiteral(MlirOperation op, intptr_t operand) {
  return opRowOf(op)->firstLiteral > 0 && operand >= opRowOf(op)->firstLiteral;
}

/// Whether a constant for `value` must hold its elements inline, since an op reads them there.
bool valueMustBeLiteral(MlirValue value);

/// Unlike the row, this looks at the op's types and body. The op may be null.
CopyKind copyKindOf(MlirOperation op);

/// The same for a function, such as an op's lowering, and its first argument. A broadcast is
/// COPY_OTHER with more elements in the result than in the argument.
CopyKind copyKindOfFunction(MlirOperation function);

/// Whether the op's result can be its first operand's memory.
static inline bool opIsView(MlirOperation op) {
  return opRowOf(op)->copy != COPY_NONE && opRowOf(op)->copy <= COPY_SLICE;
}

/// Whether the use picks elements of its value by their indices, as an embedding does.
bool useIsLookup(MlirOpOperand use);

/// As calleeOf, but it also knows the calls that only a row tells of.
MlirOperation calleeByRow(MlirOperation op, BridgeSymbolCache *symbols);

/// The op whose first block takes the operands of `op`, where no weight can be moved into that:
/// the function that an unknown call names, or `op` itself if it runs a body on each shard.
/// Otherwise null.
MlirOperation opaqueCalleeOf(MlirOperation op, BridgeSymbolCache *symbols);

/// Whether the op gives its operands a type that no constant can have: a dynamic or quantised one,
/// or that of an inlined op.
bool opHidesConstant(MlirOperation op);

#endif // PRERUN_OPS_ROLES_H
