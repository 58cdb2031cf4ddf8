// Where a layer is sliced from a stack of weights at run time and then transformed, has the stack
// transformed instead, and slices that.

#ifndef PRERUN_SINK_STACKS_H
#define PRERUN_SINK_STACKS_H

#include "passes/transforms/sink/search.h"

/// `works` has an entry per function of the call graph, which is null for one to leave alone.
void transformStacks(SinkRound *round, HiddenWork *const *works);

#endif // PRERUN_SINK_STACKS_H
