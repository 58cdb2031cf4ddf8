// Checks the `prerun.` attributes of a module. They belong to no dialect, so no verifier does.

#ifndef PRERUN_BIND_MARKS_H
#define PRERUN_BIND_MARKS_H

#include "mlir-c/IR.h"

/// On a module between split or absorb and the fold: the `parameters=` that have been bound.
#define BOUND_ATTRIBUTE "prerun.bound"

/// False after an error for each that is misspelt, misplaced or has a value of the wrong kind.
bool checkMarks(MlirOperation module);

#endif // PRERUN_BIND_MARKS_H
