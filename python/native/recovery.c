#include "python/native/recovery.h"

#include "capi/core/base.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>

static const int crashes[] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL};

/// The handlers are installed only while some thread is in runsWithoutCrash.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int numGuarded;
static struct sigaction earlier[COUNT_OF(crashes)];

static _Thread_local sigjmp_buf *wayOut;

static void restoreHandlers(void) {
  for (size_t i = 0; i < COUNT_OF(crashes); ++i)
    sigaction(crashes[i], &earlier[i], NULL);
}

static void onCrash(int number, siginfo_t *info, void *context) {
  (void)context;
  if (wayOut)
    siglongjmp(*wayOut, 1);
  // It is somebody else's. A fault comes again by itself, and a signal that was sent does not.
  restoreHandlers();
  if (info->si_code <= 0)
    raise(number);
}

static void countGuarded(int change) {
  struct sigaction action = {.sa_sigaction = onCrash, .sa_flags = SA_SIGINFO | SA_ONSTACK};
  pthread_mutex_lock(&lock);
  for (size_t i = 0; !numGuarded && i < COUNT_OF(crashes); ++i)
    sigaction(crashes[i], &action, &earlier[i]);
  numGuarded += change;
  if (!numGuarded)
    restoreHandlers();
  pthread_mutex_unlock(&lock);
}

static bool callOrJumpOut(void (*function)(void *userData), void *userData) {
  sigjmp_buf here;
  if (sigsetjmp(here, 1)) {
    wayOut = NULL;
    return false;
  }
  wayOut = &here;
  function(userData);
  wayOut = NULL;
  return true;
}

bool runsWithoutCrash(void (*function)(void *userData), void *userData) {
  enum { STACK_BYTES = 1 << 16 };
  stack_t stack = {.ss_sp = allocateUninitialised(STACK_BYTES), .ss_size = STACK_BYTES}, before;
  sigaltstack(&stack, &before);
  countGuarded(1);
  bool hasReturned = callOrJumpOut(function, userData);
  countGuarded(-1);
  sigaltstack(&before, NULL);
  free(stack.ss_sp);
  return hasReturned;
}
