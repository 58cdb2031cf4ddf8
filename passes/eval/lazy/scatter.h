// Writes elements at positions that are themselves computed.

#ifndef PRERUN_EVAL_LAZY_SCATTER_H
#define PRERUN_EVAL_LAZY_SCATTER_H

#include "passes/eval/lazy/views.h"

/// Fails with REASON_POISON unless the 64-bit `positions`, which are below `count`, all differ.
bool requireDistinct(Engine *engine, Value *positions, int64_t count);

/// `whole` with `parts` written into it in order. Both are taken as runs of elements, of such a
/// length that each of the 64-bit `positions` tells where one run of `parts` goes. They are in
/// range, and `areDistinct` says that they differ.
Value *valueScatter(Engine *engine, Value *whole, Value *positions, Value *parts, bool areDistinct);

/// Requires the positions to differ, and scatters. It takes over `positions`, which may be null.
Value *scatterDistinct(Engine *engine, Value *whole, Value *positions, Value *parts);

#endif // PRERUN_EVAL_LAZY_SCATTER_H
