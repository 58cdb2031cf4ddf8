// copy-attributes-to-gpu: outlining leaves a kernel without the attributes of the function that it
// came from, and this pass gives back those that are true of it.

#ifndef PRERUN_GPU_COPY_ATTRIBUTES_H
#define PRERUN_GPU_COPY_ATTRIBUTES_H

#include "passes/transforms/gpu/selection.h"

/// After an error, the module is unchanged.
MUST_USE Status copyAttributesToGpu(MlirOperation module, Selection selection);

#endif // PRERUN_GPU_COPY_ATTRIBUTES_H
