// Emits ops for sizes and shapes before `anchor`. A second run of Prerun leaves them unchanged.

#ifndef PRERUN_OPS_EMIT_H
#define PRERUN_OPS_EMIT_H

#include "capi/core/ir.h"

MlirValue emitIndex(MlirOperation anchor, int64_t value);

/// A constant where the tensor's type gives the extent, and otherwise a tensor.dim.
MlirValue emitExtent(MlirOperation anchor, MlirValue tensor, int dimension);

/// The ranked `tensor` as a value of the more dynamic `type`, by an op that the canonicaliser does
/// not see through.
MlirValue emitOpaqueCast(MlirOperation anchor, MlirValue tensor, MlirType type);

#endif // PRERUN_OPS_EMIT_H
