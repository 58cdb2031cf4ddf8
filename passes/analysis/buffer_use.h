// What becomes of a tensor's buffer at one use, once stock passes have bufferized the op. It asks
// MLIR's interfaces. Calls are for aliases.h, which knows the callees.

#ifndef PRERUN_ANALYSIS_BUFFER_USE_H
#define PRERUN_ANALYSIS_BUFFER_USE_H

#include "capi/core/ir.h"

/// A tensor that may lie in the operand's buffer.
typedef struct {
  MlirValue value;
  /// Whether it is all of that buffer. A slice is not.
  bool isWhole;
  /// Whether the op writes it. Bufferization then finds other memory if the operand is read-only.
  bool isWritten;
  /// Whether it is a loop's result, and the operand is what an iteration yields.
  bool leavesLoop;
  /// Whether it is only assumed, because nothing is known of the op.
  bool isAssumed;
} Alias;

typedef struct {
  /// An stb_ds array, which the caller frees.
  Alias *aliases;
  bool writes;
  /// Whether the op needs the operand's elements, although bufferization takes it only to write
  /// them. It would replace a read-only operand by uninitialised memory.
  bool needsWritableCopy;
} BufferUse;

/// `use` is of a tensor.
BufferUse describeBufferUse(MlirOpOperand use);

/// Whether the op must write this very tensor, as bufferization.materialize_in_destination does.
bool useMustWriteInPlace(MlirOpOperand use);

/// Whether the type is a tensor that a buffer can be allocated for.
bool tensorFitsBuffer(MlirType type);

#endif // PRERUN_ANALYSIS_BUFFER_USE_H
