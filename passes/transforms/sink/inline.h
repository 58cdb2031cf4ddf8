// In a ModelDialect, only the functions that the host calls are hoisted from, so a weight that
// comes at run time cannot move into a callee. The callee's work comes to the weight instead.

#ifndef PRERUN_SINK_INLINE_H
#define PRERUN_SINK_INLINE_H

#include "passes/transforms/sink/search.h"

/// `works` has an entry per function of the call graph, which is null for one to leave alone.
void inlineWorkOnArguments(SinkRound *round, HiddenWork *const *works);

#endif // PRERUN_SINK_INLINE_H
