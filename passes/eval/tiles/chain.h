// Runs the steps of one result as scalar code, for a reduction with too few results to fill a
// vector. Each step waits for the last, so what counts is the latency of an op.

#ifndef PRERUN_EVAL_TILES_CHAIN_H
#define PRERUN_EVAL_TILES_CHAIN_H

#include "passes/eval/tiles/reduce.h"
#include "passes/eval/tiles/sweep.h"

typedef struct Chain Chain;

/// For tiles of at most `steps` steps, and lanes of at most 8 bytes. The caller frees it with free.
Chain *chainCreate(const Reduction *reduction, int64_t steps);

/// Takes the steps of a tile that has just run, for one of `numResults` results.
Reason chainRun(Chain *chain, const TileRunner *runner, const Span *span, int64_t numResults);

/// Whether the last run ended on the values that it started from, and there is no trace.
bool chainIsSettled(const Chain *chain);

#endif // PRERUN_EVAL_TILES_CHAIN_H
