// How a model names its weights: ml_program globals and marked arguments.

#ifndef PRERUN_CORE_GLOBALS_H
#define PRERUN_CORE_GLOBALS_H

#include "capi/bridge/queries.h"
#include "capi/core/ir.h"

#define CONST_ARGUMENT_ATTRIBUTE "prerun.const"
#define PARAMETER_ARGUMENT_ATTRIBUTE "prerun.param"

bool globalIsMutable(MlirOperation global);

/// Whether the global's value is #ml_program.extern.
bool globalIsExtern(MlirOperation global);

/// The immutable ml_program.global that `op` loads, or null if `op` is no such load.
MlirOperation loadedImmutableGlobal(MlirOperation op, BridgeSymbolCache *symbols);

/// The attribute by which a global or a constant names a weight in another tool's parameter file,
/// such as IREE's #stream.parameter.named<"scope"::"key">. Null if `op` has none.
MlirAttribute foreignParameterOf(MlirOperation op);

/// For an op of any dialect that has no inputs: the immutable global that it names, or else the op
/// itself. That is where its value would be written.
MlirOperation valueHolderOf(MlirOperation op, BridgeSymbolCache *symbols);

/// Whether `value` is a function argument that is marked prerun.const (unit or true) or
/// prerun.param.
bool isConstantArgument(MlirValue value);

/// The string that prerun.param gives a function argument. Null for any other value.
MlirAttribute argumentParameterName(MlirValue value);

#endif // PRERUN_CORE_GLOBALS_H
