// Finds the stored tensor of each extern global as binding does, but leaves the IR as it is.

#ifndef PRERUN_BIND_LOCATE_H
#define PRERUN_BIND_LOCATE_H

#include "passes/plan/session.h"

/// Opens `parameters=`, if it is given, as the session's store, in which the globals' names then
/// lead to their tensors. Fails if one that is used is missing or does not fit.
MUST_USE Status locateGlobals(Session *session);

#endif // PRERUN_BIND_LOCATE_H
