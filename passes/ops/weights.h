// How a dialect holds a weight: in a constant op, or in a global that ops load. Each dialect fills
// in a WeightForm in its own weights.c, and the passes ask only the functions below.

#ifndef PRERUN_OPS_WEIGHTS_H
#define PRERUN_OPS_WEIGHTS_H

#include "capi/core/marks.h"

/// A dialect fills in the part for constants, the part for globals, or both.
typedef struct {
  /// The name of the constant op, and of its attribute with the value.
  const char *constant, *constantValue;
  /// Whether the constant is emitted only for ops of a front end, such as TOSA.
  bool isForFrontEnd;
  /// The result type of a constant that holds `*value`, which has type `stored`, for a use that
  /// needs `wanted`. Null if the op cannot hold it. Otherwise it may convert `*value`.
  MlirType (*constantType)(MlirAttribute *value, MlirType stored, MlirType wanted);

  /// The names of the ops. Those of all loads and stores start with the global's. `immutableLoad`
  /// is emitted for a global that never changes.
  const char *global, *load, *immutableLoad, *store;
  /// The names of a global's attributes, and of the one by which a load or a store refers to it.
  const char *value, *type, *isMutable, *reference;
  /// The name of a global's data in a parameter file.
  MlirStringRef (*key)(MlirOperation global);
  /// These recognise and make the value of an extern global, whose data is in a parameter file.
  bool (*isExtern)(MlirAttribute value);
  MlirAttribute (*createExtern)(MlirType type);
} WeightForm;

/// Whether `op` is the constant op of a dialect that has a WeightForm.
bool opIsWeightConstant(MlirOperation op);

/// A detached constant op for an elements attribute or a scalar. Its type may differ from `wanted`,
/// and then the caller adds casts.
MlirOperation createConstant(MlirLocation location, MlirAttribute value, MlirType wanted,
                             bool isForFrontEnd);

bool opIsGlobal(MlirOperation op);

/// The op that these take must be a global. Its value is null if it has none.
MlirStringRef globalKey(MlirOperation global);
MlirType globalType(MlirOperation global);
MlirAttribute globalValue(MlirOperation global);
void globalSetValue(MlirOperation global, MlirAttribute value);

/// For an op of an unknown dialect, this is a guess.
bool globalIsMutable(MlirOperation global);

/// Whether `op` is a global whose data is in a parameter file.
bool opIsExternGlobal(MlirOperation op);

/// The value that makes `global` extern, which is slow to make.
MlirAttribute createExternValue(MlirOperation global);

/// A detached private global without a value.
MlirOperation createGlobal(MlirLocation location, MlirStringRef name, MlirType type,
                           bool isMutable);

/// These insert before `anchor`.
MlirValue emitLoad(MlirOperation anchor, MlirLocation location, MlirOperation global);
void emitStore(MlirOperation anchor, MlirLocation location, MlirOperation global, MlirValue value);

/// Whether `op` loads or stores a global, in any of the ways that its dialect has.
bool opAccessesGlobal(MlirOperation op);

/// Whether `op` is the load that its dialect keeps for globals that never change.
bool opIsImmutableLoad(MlirOperation op);

/// The immutable global that `op` loads, or null if `op` is no such load.
MlirOperation loadedImmutableGlobal(MlirOperation op, BridgeSymbolCache *symbols);

/// The global, mutable or not, that a plain load or store names. Null for any other op.
MlirOperation accessedGlobal(MlirOperation op, BridgeSymbolCache *symbols);

/// The op whose arguments a load or a call could use: the nearest around it that is isolated from
/// above. `op` must lie in a module.
MlirOperation isolatedOpAround(MlirOperation op);

/// The attribute by which a global or a constant names a weight in another tool's parameter file,
/// such as IREE's #stream.parameter.named<"scope"::"key">. Null if `op` has none.
MlirAttribute foreignParameterOf(MlirOperation op);

/// For an unknown op without inputs, which may read anything. It passes for a constant if a value
/// is written on it or on its global, or if its name says so, as torch.constant.none does.
bool opLooksConstant(MlirOperation op, BridgeSymbolCache *symbols);

/// For an op of any dialect that has no inputs: the immutable global that it names, or else the op
/// itself. That is where its value would be written.
MlirOperation valueHolderOf(MlirOperation op, BridgeSymbolCache *symbols);

/// Where the data of a value is kept.
typedef struct {
  /// The global's key, the resource's key or the argument's prerun.param; otherwise empty.
  MlirStringRef name;
  /// The attribute that holds the data. Null if a store has it, under `name`.
  MlirAttribute attribute;
  /// Null unless the value is loaded from a global.
  MlirOperation global;
} ParameterSource;

/// False unless `value` is a constant, a load of an immutable global or an argument with
/// prerun.param. Takes constant time and reads no data.
bool valueFindSource(MlirValue value, BridgeSymbolCache *symbols, ParameterSource *source);

#endif // PRERUN_OPS_WEIGHTS_H
