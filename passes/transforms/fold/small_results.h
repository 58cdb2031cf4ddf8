// An export hashes a small result, samples it and writes it in a batch. Each would run its recipe
// again, so such results are computed once, ahead.

#ifndef PRERUN_FOLD_SMALL_RESULTS_H
#define PRERUN_FOLD_SMALL_RESULTS_H

#include "passes/transforms/fold/results.h"

/// Turns the recipes of small exported results into views of one buffer. It may ask for a retry.
MUST_USE Status computeSmallExportedResults(Engine *engine, Result *results);

#endif // PRERUN_FOLD_SMALL_RESULTS_H
