// A context's thread pool.

#ifndef PRERUN_BRIDGE_THREAD_POOL_H
#define PRERUN_BRIDGE_THREAD_POOL_H

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Runs `task` on this thread, and on up to `count` - 1 of the context's if they start before that
/// call ends. So any one call must go on until no work is left. The context must have threads.
void bridgeRunOnThreads(MlirContext context, size_t count, void (*task)(void *), void *userData);

#ifdef __cplusplus
}
#endif

#endif // PRERUN_BRIDGE_THREAD_POOL_H
