// Moves weights into the private functions that they are passed to, so that the work on them there
// is found. JAX wraps a model with symbolic sizes in such a function, and every nested jit too.

#ifndef PRERUN_SINK_SINK_H
#define PRERUN_SINK_SINK_H

#include "passes/plan/session.h"

/// Does nothing unless the model is in a ModelDialect whose lowering the user has given.
MUST_USE Status sinkWeights(Session *session);

/// A weight that has no value cannot move. So that hoisting finds the work on it, this inlines the
/// calls that pass it to such work, in the functions that only the host calls.
void inlineWorkOnArguments(Session *session);

#endif // PRERUN_SINK_SINK_H
