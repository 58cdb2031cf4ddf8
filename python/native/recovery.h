// Survives a crash in MLIR's readers, which trust their input more than an interpreter can afford:
// damaged bytecode makes them follow a null pointer or abort, and some text overflows the stack.

#ifndef PRERUN_PYTHON_RECOVERY_H
#define PRERUN_PYTHON_RECOVERY_H

#include <stdbool.h>

/// Calls `function`, which must start no threads. False if it crashed. All that it was changing
/// must then be abandoned, not destroyed.
bool runsWithoutCrash(void (*function)(void *userData), void *userData);

#endif // PRERUN_PYTHON_RECOVERY_H
