// Moves constant work that cannot be evaluated now into functions that run once.

#ifndef PRERUN_HOIST_HOIST_H
#define PRERUN_HOIST_HOIST_H

#include "passes/plan/hoistable.h"

/// Adds the dialects whose ops hoisting creates.
void hoistAddDependentDialects(MlirDialectRegistry registry);

/// After an error, the IR is as it was.
MUST_USE Status hoistConstants(Session *session);

#endif // PRERUN_HOIST_HOIST_H
