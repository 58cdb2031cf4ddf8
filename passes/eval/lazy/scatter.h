// Writes elements at positions that are themselves computed.

#ifndef PRERUN_EVAL_LAZY_SCATTER_H
#define PRERUN_EVAL_LAZY_SCATTER_H

#include "passes/eval/lazy/views.h"

/// Fails with REASON_POISON unless the 64-bit `positions`, which are below `count`, all differ.
bool requireDistinct(Engine *engine, Value *positions, int64_t count);

/// `whole` with each element of `parts` written in turn at the row-major position that `positions`
/// has for it. Those are in range, and `parts` is initialised. `areDistinct` says that they differ.
Value *valueScatter(Engine *engine, Value *whole, Value *positions, Value *parts, bool areDistinct);

#endif // PRERUN_EVAL_LAZY_SCATTER_H
