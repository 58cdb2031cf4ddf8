// How a known value appears in the IR: which attribute holds it, and which op gives it.

#ifndef PRERUN_OPS_LITERAL_H
#define PRERUN_OPS_LITERAL_H

#include "passes/ops/weights.h"

/// A value smaller than this stays inline in the IR, and may be a broadcast or a widened weight.
enum { SMALL_VALUE_BYTES = 1024 };

/// `type` with signless integers, which is what arith's scalars and quant.scast take.
MlirType signlessType(MlirType type);

/// The type of the attribute for a value of `type`: with `shape`, and with storage integers in
/// place of quantised ones.
MlirType literalType(MlirType type, int rank, const int64_t *shape);

/// Whether a tensor of this static type has 1 KiB or more.
bool isLargeTensor(MlirType type);

/// Whether the model's compiler can lower a dense_resource of this type.
bool lowersAsResource(MlirType type);

/// False where a constant would need a cast to a dynamic type that the model's dialect must not
/// get.
bool valueCanBeLiteral(MlirValue value);

/// Inserts before `anchor` a constant op, and any casts that it needs to have `type`. Null if no op
/// can hold the attribute. With `isForFrontEnd`, a front end's own constant is preferred. That
/// of a ModelDialect always is.
MlirValue insertLiteral(MlirOperation anchor, MlirLocation location, MlirAttribute attribute,
                        MlirType type, bool isForFrontEnd);

/// For a literal that takes the place of `value`. If that is an argument with an attribute that
/// must not be lost, such as a sharding, it inserts an op for that before `anchor`.
MlirValue keepAttributesOf(MlirValue value, MlirValue literal, MlirOperation anchor);

/// Converts `value` to `type` by the op `name`, inserted before `anchor`, unless it has that type.
MlirValue insertCast(MlirOperation anchor, const char *name, MlirLocation location, MlirValue value,
                     MlirType type);

/// The type of a global with data of the literalType `literal`, for a use that needs `type`.
MlirType globalTypeFor(MlirType literal, MlirType type);

/// Inserts before `anchor` the casts from a value of a literalType to `type`.
MlirValue insertCasts(MlirOperation anchor, MlirLocation location, MlirValue value, MlirType type);

#endif // PRERUN_OPS_LITERAL_H
