// The `prerun.` attributes: those that a user writes on arguments, and those that passes leave.

#ifndef PRERUN_CORE_MARKS_H
#define PRERUN_CORE_MARKS_H

#include "capi/core/ir.h"

#define CONST_ARGUMENT_ATTRIBUTE "prerun.const"
#define PARAMETER_ARGUMENT_ATTRIBUTE "prerun.param"

/// On a module between split or absorb and the fold. It names the parameter file that was bound.
#define BOUND_ATTRIBUTE "prerun.bound"

/// On a module that has been exported from. Its export has the same text.
#define FINGERPRINT_ATTRIBUTE "prerun.fingerprint"

/// Marks a function that work has been hoisted from.
#define HOISTED_ATTRIBUTE "prerun.hoisted"

/// Marks an argument that takes a result of a function that hoisting made, by its position.
#define PREPARED_ARGUMENT_ATTRIBUTE "prerun.prepared"

/// Marks a function that hoisting made, which is never taken for the entry function.
#define RUNS_ONCE_ATTRIBUTE "prerun.runs_once"

/// Whether `value` is a function argument that is marked prerun.const (unit or true) or
/// prerun.param.
bool isConstantArgument(MlirValue value);

/// The string that prerun.param gives a function argument. Null for any other value.
MlirAttribute argumentParameterName(MlirValue value);

#endif // PRERUN_CORE_MARKS_H
