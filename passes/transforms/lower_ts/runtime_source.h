// The functions that lowered `ts` ops call, written as MLIR text.
//
// A shape is a vector of i64. Lane i holds the i-th extent from the end, lanes past the rank hold
// 1, and the last lane holds the rank; at unknown rank every lane is -1. So a shape needs no
// memory, passes through any control flow, and broadcasts and merges lane by lane.
//
// An op's function takes its inputs by their names, a tensor as its shape. The body sets %result,
// or else the result is the first input. In it, `!shape` and `!mask` are the vector types, RANK is
// the last lane, @$name is a helper, and a line CHECK stops the program unless %holds.

#ifndef PRERUN_LOWER_TS_RUNTIME_SOURCE_H
#define PRERUN_LOWER_TS_RUNTIME_SOURCE_H

#include "dialect/ts/ts.h"

#define RANK_LANE MAX_SHAPE_RANK

/// What follows the prefix in the symbol of the op's function.
static inline const char *runtimeFunctionName(const PrerunOpDescriptor *op) {
  return strchr(op->name, '.') + 1;
}

/// For an op whose result is its operand, such as ts.ensure_shape, the function only checks.
static inline bool runtimeFunctionHasResult(const PrerunOpDescriptor *op) {
  return op->numOutputs && !op->outputs[0].viewOf;
}

/// A detached module with the helpers, a function for each of `ops`, and `shape_of_N` for the Nth
/// of `unrankedTypes`. Both are stb_ds arrays. The symbols, but for the C library's, begin with
/// `prefix`. The caller destroys it. Null after an error.
MlirOperation parseRuntime(MlirContext context, const char *prefix,
                           const PrerunOpDescriptor *const *ops, const MlirType *unrankedTypes);

#endif // PRERUN_LOWER_TS_RUNTIME_SOURCE_H
