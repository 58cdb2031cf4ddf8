// How often a loop runs, where constants in the IR tell.

#ifndef PRERUN_OPS_TRIP_COUNT_H
#define PRERUN_OPS_TRIP_COUNT_H

#include "mlir-c/IR.h"

/// False unless the attribute is an integer of at most 64 bits, or a splat of one.
bool readIntegerAttribute(MlirAttribute attribute, int64_t *number);

/// For a loop with bounds, or a while loop that counts up to a constant, as JAX writes a scan. -1
/// for any other. The op need not be valid.
double tripCountOf(MlirOperation loop);

#endif // PRERUN_OPS_TRIP_COUNT_H
