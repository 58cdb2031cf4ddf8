// Copies pure ops to another place or function. Zeros stand in for operands that they do not read.

#ifndef PRERUN_SINK_CLONING_H
#define PRERUN_SINK_CLONING_H

#include "passes/transforms/sink/round.h"

/// An entry of an stb_ds map.
typedef struct {
  MlirValue key, value;
} ValueCopy;

/// The values that `op` reads, as operands or inside its regions, as an stb_ds array. Null if it is
/// not pure, or could not be copied without its other operands.
MlirValue *readsOfPureOp(SinkRound *round, MlirOperation op);

/// Whether zeros can stand in for the operands of `op` that are not constant, which it does not
/// read.
bool stepCanBeCopied(SinkRound *round, MlirOperation op);

/// Adds a copy of `op` that takes its operands from `*copies`, and zeros for the unread ones that
/// are not there. Its results are added to `*copies`.
void copyOp(SinkRound *round, Draft *draft, MlirOperation op, ValueCopy **copies);

/// For a constant that takes the place of a tensor which may have been writable.
void markAsReadOnly(SinkRound *round, MlirValue value);

#endif // PRERUN_SINK_CLONING_H
