// A pass may put read-only memory, such as a constant, where a fresh tensor was. Bufferization
// copies it before most writes. This finds the uses where it would not, and so needs to be given a
// copy.

#ifndef PRERUN_ANALYSIS_ESCAPES_H
#define PRERUN_ANALYSIS_ESCAPES_H

#include "capi/core/ir.h"

/// What read-only tensors are, which says whether a function may return them.
typedef enum {
  /// Constants. A function may return them unless the receiver may write or free them.
  READ_ONLY_CONSTANTS,
  /// Loads of mutable globals. No function may return them, since they change.
  READ_ONLY_LOADS,
  /// Memory that the caller lent, or knows to be the function's own. It may always be returned.
  READ_ONLY_LOCALS
} ReadOnlyKind;

/// An entry of an stb_ds set.
typedef struct {
  MlirOpOperand key;
} EscapingUse;

/// The uses of `values`, and of their aliases, that need a fresh copy as their operand. `values` is
/// an stb_ds array, in which what is not a tensor is ignored. The caller frees the set.
EscapingUse *findEscapes(MlirOperation module, const MlirValue *values, ReadOnlyKind kind);

#endif // PRERUN_ANALYSIS_ESCAPES_H
