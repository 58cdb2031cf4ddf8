// How a dialect holds a weight: in a constant op, or in a global that ops load. Each dialect fills
// in a WeightForm in its own weights.c, and the passes ask only the functions below.

#ifndef PRERUN_OPS_WEIGHTS_H
#define PRERUN_OPS_WEIGHTS_H

#include "capi/core/marks.h"

/// Where a tool looks for a weight's data. The context owns the texts, and `scope` may be empty.
typedef struct {
  MlirStringRef scope, key;
} ParameterName;

/// A dialect fills in the part for constants, the part for globals, or both.
typedef struct {
  /// The name of the constant op, and of its attribute with the value.
  const char *constant, *constantValue;
  /// Whether the constant is emitted only for ops of a front end, such as TOSA.
  bool isForFrontEnd;
  /// The result type of a constant that holds `*value`, which has type `stored`, for a use that
  /// needs `wanted`. Null if the op cannot hold it. Otherwise it may convert `*value`. Without
  /// this function the op is only read, and never emitted.
  MlirType (*constantType)(MlirAttribute *value, MlirType stored, MlirType wanted);

  /// The names of the ops. Those of all loads and stores start with the global's. `immutableLoad`
  /// is emitted for a global that never changes, if the dialect has such a load.
  const char *global, *load, *immutableLoad, *store;
  /// The names of a global's attributes, and of the one by which a load or a store refers to it.
  const char *value, *type, *isMutable, *reference;
  /// Whether an initializer may set a global that is not marked as mutable. Such a dialect's
  /// compiler also treats tensors as values.
  bool hasInitializers;
  /// These recognise and make the value of an extern global, whose data is in a parameter file.
  /// Without `readName`, the symbol's name is the key. `like` is such a value, or null.
  bool (*isExtern)(MlirAttribute value);
  bool (*readName)(MlirAttribute value, ParameterName *name);
  MlirAttribute (*createExtern)(MlirType type, MlirStringRef key, MlirAttribute like);
  /// Null if an extern global may have any type.
  bool (*mayBeExtern)(MlirType type);
} WeightForm;

/// How a module held its weights when a run began. Binding replaces the values that tell it. The op
/// table owns it, and the functions below consult it.
typedef struct ModelWeights ModelWeights;
ModelWeights *modelWeightsCreate(MlirContext context);
/// Call it once the op table has `weights`.
void modelWeightsRead(ModelWeights *weights, MlirOperation module);
void modelWeightsDestroy(ModelWeights *weights);

/// Whether the module came with globals, or is one of IREE's.
bool modelUsesGlobals(void);

/// Whether new globals are those of a dialect with initializers, which is IREE's util.
bool modelHasInitializers(void);

/// Whether the model's compiler treats tensors as values, and takes no ops of bufferization.
bool modelHasValueSemantics(void);

/// Whether the model's compiler can read a tensor of this type from a parameter file.
bool typeMayBeExtern(MlirType type);

/// Whether `op` is the constant op of a dialect that has a WeightForm.
bool opIsWeightConstant(MlirOperation op);

/// The name of the attribute with the value of such an op.
const char *weightConstantAttribute(MlirOperation op);

/// The name of the parameter that `value` stands for, or empty if it has none or is null. That is
/// its key, or SCOPE::KEY where several scopes of the model have that key.
MlirStringRef parameterNameOf(MlirAttribute value);

/// The same for the value of a constant op. Empty for any other op.
MlirStringRef externConstantName(MlirOperation op);

/// A detached constant op for an elements attribute or a scalar. Its type may differ from `wanted`,
/// and then the caller adds casts.
MlirOperation createConstant(MlirLocation location, MlirAttribute value, MlirType wanted,
                             bool isForFrontEnd);

bool opIsGlobal(MlirOperation op);

/// The op that these take must be a global. Its key is the name of its data in a parameter file.
/// Its value is null if it has none.
MlirStringRef globalKey(MlirOperation global);
MlirType globalType(MlirOperation global);
MlirAttribute globalValue(MlirOperation global);

/// Whether it is a registered constant or global with elements, and no attribute but its own. Those
/// are slow to list, and name no symbol or parameter.
bool opOnlyHoldsElements(MlirOperation op);
void globalSetValue(MlirOperation global, MlirAttribute value);

/// A global that an initializer sets counts as mutable. For an op of an unknown dialect, this is a
/// guess.
bool globalIsMutable(MlirOperation global);

/// Whether `op` is a global whose data is in a parameter file.
bool opIsExternGlobal(MlirOperation op);

/// Leaves the global's data to a parameter file, under its key. It takes the scope and the spelling
/// of the parameter named `source`, or else of the model's first.
void globalMakeExtern(MlirOperation global, MlirStringRef source);

/// A detached private global without a value, of the dialect that the model's globals are in.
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

/// The attribute by which an op names a weight in a form that no WeightForm reads, so that only its
/// own tool can load it. Null if `op` has none.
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
