// Python's objects, through a few functions of its stable ABI. They are declared here, so that a
// build needs no Python headers; the interpreter supplies them.

#ifndef PRERUN_PYTHON_OBJECTS_H
#define PRERUN_PYTHON_OBJECTS_H

#include "capi/core/buffer.h"

#pragma GCC visibility push(default)
// NOLINTBEGIN(readability-identifier-naming)
int Py_IsInitialized(void);
int PyGILState_Ensure(void);
void PyGILState_Release(int state);
void Py_IncRef(void *object);
void Py_DecRef(void *object);
extern void *PyExc_BufferError;
void PyErr_SetString(void *type, const char *message);
void *PyErr_NoMemory(void);
void *PyCapsule_New(void *pointer, const char *name, void (*destroy)(void *capsule));
int PyCapsule_IsValid(void *capsule, const char *name);
void *PyCapsule_GetPointer(void *capsule, const char *name);
int PyCapsule_SetName(void *capsule, const char *name);
// NOLINTEND(readability-identifier-naming)
#pragma GCC visibility pop

/// Both take the GIL. A release may come on any thread, and after Python has shut down.
void objectRetain(void *object);
void objectRelease(void *object);

/// Memory that `owner` keeps alive, and that keeps `owner` alive in turn.
Buffer *bufferOfObject(const void *data, size_t size, void *owner);

#endif // PRERUN_PYTHON_OBJECTS_H
