// Runs an elementwise op or a transpose on each part of a concatenation, so that the concatenation
// is never written out.

#ifndef PRERUN_OPS_INTERPRETER_BY_PIECES_H
#define PRERUN_OPS_INTERPRETER_BY_PIECES_H

#include "passes/ops/interpreter/loops.h"

/// An operand that is a large concatenation, or -1.
int findConcatenation(const Call *call);

/// For an op whose one result has `shape`, and does not depend on where an element lies.
/// `maps` is null if every operand has that shape too, and otherwise has the indexing map of each
/// operand, the last being the result's. Those of the result and of operand `joined` are
/// permutations. `runWhole` is the op's rule.
bool runByPieces(Call *call, int joined, const Shape *shape, const LoopOperand *maps,
                 Runner *runWhole);

#endif // PRERUN_OPS_INTERPRETER_BY_PIECES_H
