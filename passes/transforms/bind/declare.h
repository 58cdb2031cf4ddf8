// Turns `const-args=` and `param-names=` into the argument attributes that they stand for.

#ifndef PRERUN_BIND_DECLARE_H
#define PRERUN_BIND_DECLARE_H

#include "passes/plan/session.h"

/// Also checks `entry=`, and the attributes that the IR came with. False after an error.
bool declareArguments(Session *session);

#endif // PRERUN_BIND_DECLARE_H
