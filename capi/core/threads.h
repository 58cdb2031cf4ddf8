// Shares work among a context's threads.

#ifndef PRERUN_CORE_THREADS_H
#define PRERUN_CORE_THREADS_H

#include "capi/bridge/thread_pool.h"
#include "capi/core/base.h"

/// Runs `task` on up to `most` threads at once, of which this is one, and waits for those that have
/// started. Each must go on until no work is left.
static inline void runOnThreads(MlirContext context, int64_t most, void (*task)(void *),
                                void *userData) {
  int64_t count = minInt(most, mlirContextGetNumThreads(context));
  if (count > 1)
    bridgeRunOnThreads(context, (size_t)count, task, userData);
  else
    task(userData);
}

#endif // PRERUN_CORE_THREADS_H
