// Decides by name and type which attributes may leave a host at all: those that the user asks for,
// less those that describe the host as a function or would break a kernel.

#ifndef PRERUN_GPU_SELECTION_H
#define PRERUN_GPU_SELECTION_H

#include "capi/core/ir.h"

/// Comma-separated name prefixes. An empty `include` takes every name, and `exclude` overrides it.
typedef struct {
  const char *include;
  const char *exclude;
} Selection;

/// Whether the options take an attribute that goes by either of two names, which may be the same.
bool selectionTakes(const Selection *selection, MlirStringRef name, MlirStringRef otherName);

/// Whether an attribute of a host function is as true of any kernel that the host launches.
bool describesKernelToo(MlirNamedAttribute attribute);

/// Whether an attribute of a host's argument describes the value, and not how the host is called.
bool describesArgumentValue(MlirNamedAttribute attribute);

#endif // PRERUN_GPU_SELECTION_H
