// The ops that join layers into a stack and pick one from it, in the model's dialect.

#ifndef PRERUN_SINK_STACK_OPS_H
#define PRERUN_SINK_STACK_OPS_H

#include "passes/transforms/sink/layers.h"

/// False if the model must stay in a dialect whose row names no such ops.
bool canBuildStacks(void);

/// `type` is that of an index: an integer, or a tensor of one.
MlirValue draftInteger(Draft *draft, MlirType type, int64_t number);

/// `layers` is an stb_ds array of tensors of one static type. The stack has one more dimension.
MlirValue draftStack(Draft *draft, const MlirValue *layers);

/// The layer, of `type`, that was made for the value that the index has at run time.
MlirValue draftPick(Draft *draft, MlirValue stack, const LayerIndex *index, MlirType type);

#endif // PRERUN_SINK_STACK_OPS_H
