// Runs an OP_DOT on a tile, with its factors laid out so that they stay in cache.

#ifndef PRERUN_EVAL_TILES_PRODUCT_H
#define PRERUN_EVAL_TILES_PRODUCT_H

#include "passes/eval/tiles/box.h"

/// The scratch memory that runProduct needs.
enum { PRODUCT_SCRATCH_BYTES = 1856 << 10 };

/// The rows that share one copy of their right-hand factors.
enum { PRODUCT_BAND_ROWS = 16 * DOT_ROWS };

/// A sum of at most this many terms takes little longer than the instructions around it.
enum { SHALLOW_PRODUCT_DEPTH = 128 };

/// `instruction` is one of `program`, and `start` has the lanes of its operand.
void runProduct(const Kernels *kernels, const Program *program, const Instruction *instruction,
                const Box *tile, const char *start, char *out, char *scratch);

#endif // PRERUN_EVAL_TILES_PRODUCT_H
