// Runs an elementwise op or a transpose on each part of a concatenation, so that the concatenation
// is never written out.

#ifndef PRERUN_OPS_INTERPRETER_BY_PIECES_H
#define PRERUN_OPS_INTERPRETER_BY_PIECES_H

#include "passes/ops/interpreter/rule.h"

/// An operand that is a large concatenation, or -1.
int findConcatenation(const Call *call);

/// The loop that each dimension of an operand follows.
typedef struct {
  int loops[PRERUN_MAX_RANK];
} Following;

/// For an op whose one result has `shape`, and does not depend on where an element lies.
/// `following` has an entry per operand, then the result's. Those of the result and of operand
/// `joined` are permutations. `runWhole` is the op's rule.
bool runByPieces(Call *call, int joined, const Shape *shape, const Following *following,
                 bool (*runWhole)(Call *));

#endif // PRERUN_OPS_INTERPRETER_BY_PIECES_H
