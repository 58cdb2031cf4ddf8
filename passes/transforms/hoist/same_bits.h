// Emits the run-time comparison of two hoisted values.

#ifndef PRERUN_HOIST_SAME_BITS_H
#define PRERUN_HOIST_SAME_BITS_H

#include "capi/core/ir.h"

/// Inserts before `anchor` the ops that give an i1: whether two scalars, or tensors of one static
/// type, hold the same bits. Complex numbers never do, as arith cannot take them apart.
MlirValue insertSameBits(MlirOperation anchor, MlirValue a, MlirValue b);

#endif // PRERUN_HOIST_SAME_BITS_H
