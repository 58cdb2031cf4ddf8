// A loop over a tensor's rows or tiles inserts the same program again and again, with its accesses
// moved on each time. Joined, those pieces are one program.

#ifndef PRERUN_EVAL_LAZY_JOIN_H
#define PRERUN_EVAL_LAZY_JOIN_H

#include "passes/eval/tiles/materialise.h"

/// Extends `first` by `second`, if that continues it along some axis. Otherwise it returns false.
/// `second` is left as it is.
bool joinPieces(Piece *first, const Piece *second);

#endif // PRERUN_EVAL_LAZY_JOIN_H
