// An export reads a sample of each value before it writes any. A small value's sample costs as much
// as all of it, so such values are computed once, ahead of both.

#ifndef PRERUN_FOLD_SMALL_RESULTS_H
#define PRERUN_FOLD_SMALL_RESULTS_H

#include "passes/transforms/fold/results.h"

/// Turns the recipes of small exported results into views of one buffer. It may ask for a retry.
MUST_USE Status computeSmallExportedResults(Engine *engine, Result *results);

#endif // PRERUN_FOLD_SMALL_RESULTS_H
