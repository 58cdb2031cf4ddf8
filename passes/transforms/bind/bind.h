// Finds a model's weights. It gives extern globals, prerun.param arguments and stripped resources
// their values from the parameter file, as resources over the mapped file, so that every later step
// sees ordinary constants.

#ifndef PRERUN_BIND_BIND_H
#define PRERUN_BIND_BIND_H

#include "passes/plan/session.h"

/// Checks the `prerun.` attributes of a module. Emits an error for each that is misspelt, misplaced
/// or has a value of the wrong kind.
MUST_USE Status checkMarks(MlirOperation module);

/// Also checks `entry=`, and the attributes that the IR came with.
MUST_USE Status declareArguments(Session *session);

/// Reads `parameters=`, if it is given. It is an error if none of its tensors is used. Bad input
/// leaves the IR as it was.
MUST_USE Status bindParameters(Session *session);

/// Ends every run that may have bound parameters, and takes and returns the run's status. It gives
/// their data to the converted weights that are still in the module.
MUST_USE Status finishConversions(Session *session, Status status);

/// Fails if the module refers to another tool's parameter, or to an extern global that `hoist=true`
/// has not left for run time.
MUST_USE Status checkNoExterns(Session *session);

#endif // PRERUN_BIND_BIND_H
