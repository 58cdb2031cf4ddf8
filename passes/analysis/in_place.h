// Some tensors must be written in place, or bufferization fails: one that a loop carries, and the
// destination of bufferization.materialize_in_destination. No constant can take their place, nor
// share a buffer with them.

#ifndef PRERUN_ANALYSIS_IN_PLACE_H
#define PRERUN_ANALYSIS_IN_PLACE_H

#include "passes/analysis/aliases.h"

/// An entry of an stb_ds set: a tensor that lies in a buffer that a loop carries, or a module that
/// has been searched for those. A tensor with many uses is also kept, with its answer.
typedef struct {
  const void *key;
  bool isFree;
} CarriedTensors;

/// Whether the value is all of a buffer that a loop carries, in its function or in a caller, or is
/// itself to be overwritten in place. `*known` starts null, and keeps many queries linear in time.
bool resultMustStayInPlace(CarriedTensors **known, MlirValue result);

/// Bufferization puts two tensors in one alias set if a third may be either, as a select's result
/// is. It writes none of a set in place if one is read-only. Start with zeros, and free both
/// fields.
typedef struct {
  /// An stb_ds set. A tensor's position in it is its item in `groups`.
  struct {
    MlirValue key;
  } *tensors;
  int *groups;
} AliasSets;

/// Whether the value's set has a tensor that must be written in place. The first call finds the
/// sets.
bool aliasSetIsPinned(AliasSets *sets, Aliases *aliases, MlirValue value);

#endif // PRERUN_ANALYSIS_IN_PLACE_H
