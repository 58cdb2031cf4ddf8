// Runs an OP_DOT on a tile, with its factors laid out so that they stay in cache.

#ifndef PRERUN_EVAL_TILES_PRODUCT_H
#define PRERUN_EVAL_TILES_PRODUCT_H

#include "passes/eval/tiles/box.h"

/// The scratch memory that runProduct needs.
enum { PRODUCT_SCRATCH_BYTES = 2240 << 10 };

/// The rows that share one copy of their right-hand factors.
enum { PRODUCT_BAND_ROWS = 16 * DOT_ROWS };

/// A sum of at most this many terms takes little longer than the instructions around it.
enum { SHALLOW_PRODUCT_DEPTH = DOT_MOST_KEPT_DEPTH };

/// A shallow product keeps this many columns of factors in the scratch memory, ready for the next
/// tile that has the same. `size` is that of a sum.
int64_t mostKeptColumns(int64_t depth, int size);

/// Comes before the first tile of a program.
void resetProductScratch(char *scratch);

/// `instruction` is one of `program`, and `start` has the lanes of its operand.
void runProduct(const Kernels *kernels, const Program *program, const Instruction *instruction,
                const Box *tile, const char *start, char *out, char *scratch);

#endif // PRERUN_EVAL_TILES_PRODUCT_H
