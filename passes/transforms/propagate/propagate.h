// Shows users what is constant, as `pre_run = true` on each such op.

#ifndef PRERUN_PROPAGATE_PROPAGATE_H
#define PRERUN_PROPAGATE_PROPAGATE_H

#include "passes/plan/session.h"

/// Replaces any earlier marks. It cannot fail.
MUST_USE Status markConstantOps(Session *session);

#endif // PRERUN_PROPAGATE_PROPAGATE_H
