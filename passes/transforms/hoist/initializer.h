// Hoisting in an IREE module: a util.initializer does the work, and sets immutable globals.

#ifndef PRERUN_HOIST_INITIALIZER_H
#define PRERUN_HOIST_INITIALIZER_H

#include "capi/core/ir.h"

/// Replaces `preRun`, which has no arguments, by an initializer that stores its results to the
/// stb_ds array `globals`.
void turnIntoInitializer(MlirOperation preRun, const MlirOperation *globals);

#endif // PRERUN_HOIST_INITIALIZER_H
