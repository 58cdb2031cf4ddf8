// Runs the steps of one result as scalar code, for a reduction with too few results to fill a
// vector. Each step waits for the last, so what counts is the latency of an op.

#ifndef PRERUN_EVAL_TILES_SCALAR_LOOP_H
#define PRERUN_EVAL_TILES_SCALAR_LOOP_H

#include "passes/eval/tiles/reduce.h"
#include "passes/eval/tiles/sweep.h"

typedef struct ScalarLoop ScalarLoop;

/// For tiles of at most `steps` steps, and lanes of at most 8 bytes. The caller frees it with free.
ScalarLoop *scalarLoopCreate(const Reduction *reduction, int64_t steps);

/// Takes the steps of a tile that has just run, for one of `numResults` results.
Reason scalarLoopRun(ScalarLoop *loop, const TileRunner *runner, const Span *span,
                     int64_t numResults);

/// Whether the last run ended on the values that it started from, and there is no trace.
bool scalarLoopIsSettled(const ScalarLoop *loop);

#endif // PRERUN_EVAL_TILES_SCALAR_LOOP_H
