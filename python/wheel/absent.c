// Stands in for what the wheel's library leaves out. cmake/Python.cmake says where.

#include <stdio.h>
#include <stdlib.h>

/// For each function that registers a back end of LLVM. Prerun generates no code.
void registerNothing(void);
void registerNothing(void) {}

/// For what only a back end calls.
void neverCalled(void);
void neverCalled(void) { abort(); }

/// Debian's libjansson.a can refer to `stdin` only from a program. It compares it with a stream
/// that it is given, and Prerun gives it none.
FILE *const noStream = NULL;
