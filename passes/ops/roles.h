// What an op does with its operands, as far as can be told without running it.

#ifndef PRERUN_OPS_ROLES_H
#define PRERUN_OPS_ROLES_H

#include "capi/core/ir.h"

static inline bool isTosaOp(MlirOperation op) { return refStartsWith(opName(op), "tosa."); }

static inline bool feedsTosa(MlirValue value) {
  return valueIsUsed(value) && isTosaOp(mlirOpOperandGetOwner(mlirValueGetFirstUse(value)));
}

/// Whether the op's results are the same whatever the operand holds, because it reads only a part
/// of the operand's shape that is static.
typedef bool UnreadTest(MlirOperation op, intptr_t operand);

/// The same for all ops of a name. Null if they read every operand.
UnreadTest *unreadTestFor(MlirOperation op);

static inline bool operandIsUnread(MlirOperation op, intptr_t operand) {
  UnreadTest *test = unreadTestFor(op);
  return test && test(op, operand);
}

/// Whether the loops of a structured op write every element of the output at this operand position.
bool structuredOpOverwritesAll(MlirOperation op, intptr_t output);

/// Whether stock passes need the operand to be an inline constant, as they do a zero point.
bool operandMustBeLiteral(MlirOperation op, intptr_t operand);
bool valueMustBeLiteral(MlirValue value);

typedef enum {
  /// It computes something.
  ROLE_COMPUTE,
  /// Each element of the result is one of its first operand's: a reshape, a transpose, a broadcast.
  ROLE_COPY,
  /// A copy of a part.
  ROLE_SLICE,
  /// Every element of the result is one scalar operand or captured scalar.
  ROLE_FILL,
  /// It gives its operand a type that no constant can have.
  ROLE_RETYPE
} Role;

Role roleOf(MlirOperation op);

/// Whether the op is a reshape, a slice or a cast, whose result can be its first operand's memory.
bool opIsView(MlirOperation op);

/// Whether the op gives the bits of its operands another element type.
bool opIsReinterpretation(MlirOperation op);

/// Whether a TOSA op, once it is lowered, may write into the operand or keep it.
bool tosaOpMayWrite(MlirOperation op, intptr_t operand);

#endif // PRERUN_OPS_ROLES_H
