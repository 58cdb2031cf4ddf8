// Shows users what is constant, as `pre_run = true` on each such op.

#ifndef PRERUN_PASSES_PROPAGATE_H
#define PRERUN_PASSES_PROPAGATE_H

#include "passes/session.h"

/// Replaces any earlier marks. It cannot fail.
bool markConstantOps(Session *session);

#endif // PRERUN_PASSES_PROPAGATE_H
