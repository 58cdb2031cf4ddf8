#include "capi/core/threads.h"

#include "capi/bridge/thread_pool.h"
#include "capi/core/base.h"

#include <pthread.h>
#include <sched.h>

typedef struct {
  void (*task)(void *);
  void *userData;
  pthread_t caller;
  int callersCpu;
} SharedTask;

/// Moves this thread to another of its CPUs, and leaves it free to come back.
static void leaveCpu(size_t cpu) {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
    return;
  cpu_set_t others = allowed;
  CPU_CLR(cpu, &others);
  if (sched_setaffinity(0, sizeof others, &others) == 0)
    sched_setaffinity(0, sizeof allowed, &allowed);
}

/// Linux often queues a new thread behind its creator, where it waits milliseconds for the next
/// tick while other CPUs are idle. So the caller lets it run once, and it moves away.
static void runApartFromCaller(void *userData) {
  const SharedTask *shared = userData;
  if (pthread_equal(pthread_self(), shared->caller))
    sched_yield();
  else if (sched_getcpu() == shared->callersCpu)
    leaveCpu((size_t)shared->callersCpu);
  shared->task(shared->userData);
}

void runOnThreads(MlirContext context, int64_t most, void (*task)(void *), void *userData) {
  int64_t count = minInt(most, mlirContextGetNumThreads(context));
  if (count > 1)
    bridgeRunOnThreads(context, (size_t)count, runApartFromCaller,
                       &(SharedTask){task, userData, pthread_self(), sched_getcpu()});
  else
    task(userData);
}
