// Inlines the calls that pass a weight which comes at run time to work on it. The caller's
// @NAME_pre_run then does that work, where a callee would do it on its first call, in whatever
// threads make that call. And a ModelDialect has only its entry points hoisted from.

#ifndef PRERUN_SINK_INLINE_H
#define PRERUN_SINK_INLINE_H

#include "passes/transforms/sink/search.h"

/// `works` has an entry per function of the call graph, which is null for one to leave alone.
void inlineWorkOnArguments(SinkRound *round, HiddenWork *const *works);

#endif // PRERUN_SINK_INLINE_H
