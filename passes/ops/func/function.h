// Most passes know a function by its interface. This is for those that need the func dialect's own.

#ifndef PRERUN_OPS_FUNC_FUNCTION_H
#define PRERUN_OPS_FUNC_FUNCTION_H

#include "capi/core/ir.h"

/// Whether `op`, which may be null, is a func.func. Only such a function can be hoisted from, since
/// hoisting builds func ops, or have its signature refined.
static inline bool opIsFuncFunction(MlirOperation op) { return opIs(op, "func.func"); }

#endif // PRERUN_OPS_FUNC_FUNCTION_H
