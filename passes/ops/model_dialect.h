// What Prerun must know of a dialect such as StableHLO, whose models go to a compiler that takes
// the ops of no other. A module with one op of the dialect counts as such a model. Its new
// constants are the dialect's own, and it gets no casts, copies or globals from upstream.

#ifndef PRERUN_OPS_MODEL_DIALECT_H
#define PRERUN_OPS_MODEL_DIALECT_H

#include "passes/ops/table.h"
#include "passes/ops/weights.h"

/// The ops that build a stack of layers and pick one, with the attribute that each needs.
typedef struct {
  const char *reshape, *concat, *concatAxis;
  /// It takes an offset per dimension, and clamps them.
  const char *slice, *sliceSizes;
} StackOps;

/// The dialect's own row points to it. All but `weights` may be zero.
typedef struct ModelDialect {
  /// The part for constants. Its `constantType` is given a builtin type and the wanted one.
  const WeightForm *weights;
  /// Whether its constant may hold a dense_resource.
  bool holdsResources;
  /// The op that gives a tensor a more dynamic type.
  const char *cast;
  /// The builtin type that a value of one of the dialect's own types has once it is lowered. Null
  /// for a type that holds no data, and for a type of another dialect.
  MlirType (*builtinType)(MlirType type);
  /// With `builtinType`: the op that takes a tensor from its signless builtin type.
  const char *fromBuiltin;
  /// The constant op for a value whose builtin type is this scalar, if that is another op.
  const char *(*scalarConstant)(MlirType builtin);
  /// Why an op of the model, in whatever dialect, must never be folded. Usually REASON_NONE.
  Reason (*reasonToStay)(MlirOperation op);
  /// Evaluates an op that is never folded, in a run of the whole model on one device. It fails
  /// for most such ops.
  bool (*runUnfolded)(struct Call *call);
  /// If set, such a run asks this in place of its lowerings' `checkForm`. The run is only compared
  /// with another, so a lowering need not give the definition's exact bits.
  Reason (*reasonNotToRun)(MlirOperation op);
  /// Whether a function's argument is spread over devices.
  bool (*isSharded)(MlirValue argument);
  /// Whether an argument's attribute of this name lets the function use up the argument's memory.
  bool (*donates)(MlirStringRef name);
  /// `constant` is to take the place of a function's argument. This inserts before `anchor` the ops
  /// that say what the argument's attributes said, and returns the value to use.
  MlirValue (*keepAttributes)(MlirValue argument, MlirValue constant, MlirOperation anchor);
  const StackOps *stackOps;
} ModelDialect;

/// The type in which the evaluator holds a value of `type`.
static inline MlirType builtinTypeOf(MlirType type) {
  const ModelDialect *model = opTableModelDialect();
  MlirType builtin = model && model->builtinType ? model->builtinType(type) : (MlirType){NULL};
  return mlirTypeIsNull(builtin) ? type : builtin;
}

/// The op that changes how much a builtin tensor's type tells of its shape.
static inline const char *nameOfShapeCast(void) {
  const ModelDialect *model = opTableModelDialect();
  return model && model->cast && !model->builtinType ? model->cast : "tensor.cast";
}

/// Whether an op of a ModelDialect gives its one operand, unchanged but for the type.
static inline bool opOnlyRetypes(MlirOperation op) {
  return (opHas(op, TRAIT_BRIDGES) || opIs(op, nameOfShapeCast())) && !opRowOf(op)->converter &&
         mlirOperationGetNumOperands(op) == 1 && mlirOperationGetNumResults(op) == 1;
}

/// A weight outlives a call, so hoisting drops such an attribute.
static inline bool attributeDonates(MlirStringRef name) {
  const ModelDialect *model = opTableModelDialect();
  return model && model->donates && model->donates(name);
}

/// Why `op` is never folded, whatever its inputs, or REASON_NONE.
static inline Reason reasonNeverToFold(MlirOperation op) {
  const ModelDialect *model = opTableModelDialect();
  Reason reason = opRowOf(op)->neverFolds;
  return !reason && model && model->reasonToStay ? model->reasonToStay(op) : reason;
}

#endif // PRERUN_OPS_MODEL_DIALECT_H
