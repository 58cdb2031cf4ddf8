// Writes the decided attributes to the kernels, copying a kernel whose users disagree.

#ifndef PRERUN_GPU_KERNEL_COPIES_H
#define PRERUN_GPU_KERNEL_COPIES_H

#include "passes/transforms/gpu/launches.h"

/// Leaves each caller launching a kernel that has exactly the caller's `attributes`, its name
/// aside. Callers that agree share one.
void applyCallerAttributes(const Kernel *kernels);

#endif // PRERUN_GPU_KERNEL_COPIES_H
