// How a known value appears in the IR: which attribute holds it, and which op gives it.

#ifndef PRERUN_OPS_LITERAL_H
#define PRERUN_OPS_LITERAL_H

#include "capi/core/ir.h"

/// The type of the attribute for a value of `type`: with `shape`, and with storage integers in
/// place of quantised ones.
MlirType literalType(MlirType type, int rank, const int64_t *shape);

/// Whether a tensor of this static type has 1 KiB or more.
bool isLargeTensor(MlirType type);

/// Whether stock passes can lower a dense_resource of this type.
bool lowersAsResource(MlirType type);

/// Inserts before `anchor` a constant op, and any casts that it needs to have `type`. Null if no op
/// can hold the attribute. TOSA's constant is used if `prefersTosa`.
MlirValue insertLiteral(MlirOperation anchor, MlirLocation location, MlirAttribute attribute,
                        MlirType type, bool prefersTosa);

/// Inserts before `anchor` the casts from a value of a literalType to `type`.
MlirValue insertCasts(MlirOperation anchor, MlirLocation location, MlirValue value, MlirType type);

#endif // PRERUN_OPS_LITERAL_H
