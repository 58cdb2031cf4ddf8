// Restates what evaluation found as what hoisting can do, so that the fold's plan serves both.

#ifndef PRERUN_HOIST_FACTS_H
#define PRERUN_HOIST_FACTS_H

#include "passes/analysis/purity.h"
#include "passes/transforms/hoist/functions.h"

/// `graph` has been evaluated. Afterwards a step has a failure if it cannot move, and a value has
/// an obstacle if no global should hold it. Values that are not known have their types' sizes.
void restateForHoisting(WorkGraph *graph, const Functions *functions, Purity *purity);

#endif // PRERUN_HOIST_FACTS_H
