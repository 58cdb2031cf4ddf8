// Takes away the block arguments that every branch passes the same weight to, as in a loop that has
// been lowered to blocks.

#ifndef PRERUN_SINK_BLOCKS_H
#define PRERUN_SINK_BLOCKS_H

#include "passes/transforms/sink/search.h"

/// The one value that reaches a block's argument, directly or through those of other blocks. Null
/// if there is none. The arguments on the way are added to the stb_ds array `*path`, unless that
/// pointer is null.
MlirValue soleIncoming(MlirValue argument, MlirValue **path);

/// For the blocks of a function. It does so where hidden work rests on the weight.
void forwardBlockArguments(SinkRound *round, HiddenWork *work);

#endif // PRERUN_SINK_BLOCKS_H
