// Shares work among a context's threads.

#ifndef PRERUN_CORE_THREADS_H
#define PRERUN_CORE_THREADS_H

#include "mlir-c/IR.h"

/// Runs `task` on up to `most` threads at once, of which this is one, and waits for those that have
/// started. Each must go on until no work is left.
void runOnThreads(MlirContext context, int64_t most, void (*task)(void *), void *userData);

#endif // PRERUN_CORE_THREADS_H
