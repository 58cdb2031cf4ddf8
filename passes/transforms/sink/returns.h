// Gives a caller the weights that its callees return, where it does work on them.

#ifndef PRERUN_SINK_RETURNS_H
#define PRERUN_SINK_RETURNS_H

#include "passes/transforms/sink/search.h"

/// `works` has an entry per function of the call graph, which is null for one to leave alone.
void forwardReturnedWeights(SinkRound *round, HiddenWork *const *works);

#endif // PRERUN_SINK_RETURNS_H
