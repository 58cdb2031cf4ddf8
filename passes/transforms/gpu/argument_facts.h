// Carries the attributes of a host's arguments to the kernel arguments that receive them, where
// they are still true at every launch.

#ifndef PRERUN_GPU_ARGUMENT_FACTS_H
#define PRERUN_GPU_ARGUMENT_FACTS_H

#include "passes/transforms/gpu/buffer_uses.h"
#include "passes/transforms/gpu/origins.h"
#include "passes/transforms/gpu/selection.h"
#include "passes/transforms/gpu/synchronization.h"

typedef struct {
  const Selection *selection;
  OriginMap *origins;
  BufferUses *uses;
  Synchronization synchronization;
} ArgumentAnalysis;

/// Appends to `entries` the kernel's new arg_attrs, if the caller's launches add anything to them.
void appendArgumentFacts(MlirNamedAttribute **entries, ArgumentAnalysis *analysis,
                         MlirOperation kernel, const Caller *caller);

#endif // PRERUN_GPU_ARGUMENT_FACTS_H
