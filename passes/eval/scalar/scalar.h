// What each scalar op means, as instructions. One rule serves every type: an integer of an odd
// width is computed in its lane and masked, and a narrow float is computed in f32 and rounded.

#ifndef PRERUN_EVAL_SCALAR_SCALAR_H
#define PRERUN_EVAL_SCALAR_SCALAR_H

#include "capi/core/data_type.h"
#include "capi/core/ir.h"
#include "passes/eval/tiles/builder.h"

/// Poison is undefined only once it is used, since a select may discard it.
typedef struct {
  Register value;
  /// 1 in the lanes that are poison, or NO_REGISTER if none can be.
  Register poison;
} Scalar;

static inline Scalar definedScalar(Register value) { return (Scalar){value, NO_REGISTER}; }

/// Requires that no lane is poison.
Register useScalar(Builder *builder, Scalar scalar);

/// Poison only where the condition is, or the arm that it takes.
Scalar selectScalar(Builder *builder, Scalar condition, Scalar ifTrue, Scalar ifFalse);

enum { MAX_SCALAR_OPERANDS = 3, MAX_SCALAR_RESULTS = 2 };

/// One op, while its rule runs.
typedef struct ScalarOp {
  Builder *builder;
  MlirOperation op;
  /// From the rule's row.
  Opcode opcode;
  int parameter;
  int indexBits;
  const Scalar *operands;
  /// The operands' registers and types, and the first result's type. An index is an integer of
  /// `indexBits` here.
  Register in[MAX_SCALAR_OPERANDS];
  Element inType[MAX_SCALAR_OPERANDS], outType;
  Register out[MAX_SCALAR_RESULTS];
  /// Starts as that of all operands.
  Register poison;
} ScalarOp;

/// Returns the op's first result, or NO_REGISTER for a form of the op that it does not know.
typedef Register ScalarEmitter(ScalarOp *op);

/// An index is held in 64 bits whatever its width in the data layout, and is sign-extended.
enum { HELD_INDEX_BITS = 64 };

/// The index that has the low `indexBits` of a 64-bit lane.
Register wrapIndex(Builder *builder, Register lane, int indexBits);

/// `dimensions` and `symbols` are indices.
Register emitAffineExpression(Builder *builder, MlirAffineExpr expression, int indexBits,
                              const Register *dimensions, const Register *symbols);

// For the rules.
void addPoison(ScalarOp *op, Register condition);

/// Keeps the op for `reason` unless `condition` holds wherever the result is not already poison.
void requireUnlessPoison(ScalarOp *op, Register condition, Reason reason);

Register emitNot(Builder *builder, Register condition);

/// Clears the bits of a lane above the type's.
Register maskInteger(Builder *builder, Register lane, Element type);

/// Copies the type's sign into the bits of a lane above it.
Register signExtendInteger(Builder *builder, Register lane, Element type);

/// A lane of a signed integer type, as a 64-bit integer.
Register emitSigned64(Builder *builder, Register lane, Element type);

#endif // PRERUN_EVAL_SCALAR_SCALAR_H
