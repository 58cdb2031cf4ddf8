// `check=true`: runs the model before and after with the evaluator, and lets the run's outputs
// appear only if the answers agree.
//
// calls.c makes the calls, with the arguments of inputs.c, on a module that execution.c runs.
// compare.c judges the answers.

#ifndef PRERUN_DRIVER_CHECK_CHECK_H
#define PRERUN_DRIVER_CHECK_CHECK_H

#include "passes/plan/session.h"

/// From now on the export is kept back, in its staged file or in a store of the check's own.
/// Returns the embedder's store, which that one stands in for.
PrerunParameterStore checkHoldExport(Session *session);

/// Compares the session's module with `original`, unless `status` is a failure already. It then
/// publishes the export, to its file or to `exported`, or drops it.
MUST_USE Status checkAndPublish(Session *session, MlirOperation original,
                                PrerunParameterStore exported, Status status);

#endif // PRERUN_DRIVER_CHECK_CHECK_H
