// What the ops of `ts` require beyond the types in their table. Each verifier runs once those are
// met, and emits its own error.

#ifndef PRERUN_DIALECT_TS_VERIFIERS_H
#define PRERUN_DIALECT_TS_VERIFIERS_H

#include "mlir-c/IR.h"

MlirLogicalResult verifyBuildShape(MlirOperation op);
MlirLogicalResult verifyBuildPartialShape(MlirOperation op);
MlirLogicalResult verifyGetDimension(MlirOperation op);
MlirLogicalResult verifyShapeOf(MlirOperation op);
MlirLogicalResult verifyEnsureShape(MlirOperation op);

#endif // PRERUN_DIALECT_TS_VERIFIERS_H
