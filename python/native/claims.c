#include "python/native/claims.h"

#include <pthread.h>
#include <time.h>

typedef struct {
  const Job *job;
  char *path;
} Claim;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Claim *claims;

static bool tryToClaim(const Claim *wanted) {
  pthread_mutex_lock(&lock);
  bool areFree = true;
  for (ptrdiff_t i = 0; i < arrlen(wanted); ++i)
    for (ptrdiff_t j = 0; j < arrlen(claims); ++j)
      areFree &= strcmp(wanted[i].path, claims[j].path) != 0;
  for (ptrdiff_t i = 0; areFree && i < arrlen(wanted); ++i)
    arrput(claims, ((Claim){wanted[i].job, duplicateText(wanted[i].path)}));
  pthread_mutex_unlock(&lock);
  return areFree;
}

bool claimOutputs(const Job *job, const FileUse *uses) {
  Claim *wanted = NULL;
  for (ptrdiff_t i = 0; i < arrlen(uses); ++i)
    if (uses[i].kind >= USE_TOOL_OUTPUT)
      arrput(wanted, ((Claim){job, pathResolve(uses[i].path)}));
  bool hasClaimed;
  while (!(hasClaimed = tryToClaim(wanted)) && !job->isCancelled)
    nanosleep(&(struct timespec){.tv_nsec = 2000000}, NULL);
  for (ptrdiff_t i = 0; i < arrlen(wanted); ++i)
    free(wanted[i].path);
  arrfree(wanted);
  return hasClaimed;
}

void releaseOutputs(const Job *job) {
  pthread_mutex_lock(&lock);
  for (ptrdiff_t i = arrlen(claims) - 1; i >= 0; --i)
    if (claims[i].job == job) {
      free(claims[i].path);
      arrdelswap(claims, i);
    }
  pthread_mutex_unlock(&lock);
}
