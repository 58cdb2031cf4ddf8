// Fresh copies of read-only tensors, for the uses that may write them or give them away.

#ifndef PRERUN_PLAN_COPIES_H
#define PRERUN_PLAN_COPIES_H

#include "passes/analysis/escapes.h"

/// Adds the dialect of the copies, and the bufferization models that say where they are needed.
void copiesAddDependentDialects(MlirDialectRegistry registry);

/// Inserts before `anchor` a bufferization.alloc_tensor that copies a ranked tensor.
MlirValue insertCopy(MlirOperation anchor, MlirLocation location, MlirValue value);

/// Gives a copy to each use that findEscapes finds. `values` is an stb_ds array.
void copyWhereValuesEscape(MlirOperation module, const MlirValue *values, ReadOnlyKind kind);

/// Notes that `literal`, a constant or a cast of one, stands where a writable tensor was. The note
/// is an attribute, so that it follows the constant through later stages, which a copy would stop.
void markNewConstant(MlirValue literal);

/// Gives the marked constants their copies, and removes the marks. No pass may end with one left.
void copyWhereNewConstantsEscape(MlirOperation module);

#endif // PRERUN_PLAN_COPIES_H
