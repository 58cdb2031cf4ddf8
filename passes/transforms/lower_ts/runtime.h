// Adds to a module the functions that its lowered `ts` ops call, and the calls of them.

#ifndef PRERUN_LOWER_TS_RUNTIME_H
#define PRERUN_LOWER_TS_RUNTIME_H

#include "passes/transforms/lower_ts/runtime_source.h"

/// What both shape types become, and a constant of it.
MlirType shapeVectorType(MlirContext context);
MlirAttribute shapeVector(const PartialShape *shape, MlirContext context);

/// What is to be added to one symbol table.
typedef struct Runtime Runtime;
Runtime *runtimeCreate(MlirOperation symbolTable);

/// Adds what was asked for, and destroys `runtime`.
MUST_USE Status runtimeFinish(Runtime *runtime);

/// These put calls before `op`, and return the result, if there is one.
MlirValue runtimeCallOp(Runtime *runtime, MlirOperation op, const PrerunOpDescriptor *descriptor,
                        const MlirValue *inputs);
MlirValue runtimeShapeOfUnranked(Runtime *runtime, MlirOperation op, MlirValue tensor);

#endif // PRERUN_LOWER_TS_RUNTIME_H
