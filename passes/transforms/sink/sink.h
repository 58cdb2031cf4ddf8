// Brings weights to the work on them where a call, a loop or a branch lies between, so that the
// later stages find that work.

#ifndef PRERUN_SINK_SINK_H
#define PRERUN_SINK_SINK_H

#include "passes/plan/session.h"

/// The stages that follow. A weight moves only if one of them can do its work.
enum { SINK_FOR_FOLD = 1, SINK_FOR_HOIST = 2 };

/// Reports the work that it cannot bring a weight to. `hasChanged` may be null.
MUST_USE Status sinkWeights(Session *session, unsigned stages, bool *hasChanged);

#endif // PRERUN_SINK_SINK_H
