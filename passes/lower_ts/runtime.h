// The functions that lowered `ts` ops call, written as MLIR text and added to the module that needs
// them.
//
// A shape is a vector of i64. Lane i holds the i-th extent from the end, lanes past the rank hold
// 1, and the last lane holds the rank; at unknown rank every lane is -1. So a shape needs no
// memory, passes through any control flow, and broadcasts and merges lane by lane.
//
// An op's function takes its inputs by their names, a tensor as its shape. The body sets %result,
// or else the result is the first input. In it, `!shape` and `!mask` are the vector types, RANK is
// the last lane, @$name is a helper, and a line CHECK stops the program unless %holds.

#ifndef PRERUN_LOWER_TS_RUNTIME_H
#define PRERUN_LOWER_TS_RUNTIME_H

#include "dialect/ts.h"

#define RANK_LANE MAX_SHAPE_RANK

MlirType shapeVectorType(MlirContext context);
MlirAttribute shapeVector(const Shape *shape, MlirContext context);

/// What is to be added to one symbol table.
typedef struct Runtime Runtime;
Runtime *runtimeCreate(MlirOperation symbolTable);

/// Adds what was asked for, and destroys `runtime`. False after an error.
bool runtimeFinish(Runtime *runtime);

/// These put calls before `op`, and return the result, if there is one.
MlirValue runtimeCallOp(Runtime *runtime, MlirOperation op, const PrerunOpDescriptor *descriptor,
                        const MlirValue *inputs);
MlirValue runtimeShapeOfUnranked(Runtime *runtime, MlirOperation op, MlirValue tensor);

#endif // PRERUN_LOWER_TS_RUNTIME_H
