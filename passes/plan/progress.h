// A progress bar on stderr, shown only on a terminal and only once a job has taken a while.

#ifndef PRERUN_PLAN_PROGRESS_H
#define PRERUN_PLAN_PROGRESS_H

#include "capi/core/support.h"

#include <pthread.h>

typedef enum { PROGRESS_BYTES, PROGRESS_OPS } ProgressUnit;

typedef struct {
  const char *activity;
  int64_t total, done;
  ProgressUnit unit;
  bool isEnabled, isShown;
  double nextDrawing;
  pthread_mutex_t lock;
} Progress;

void progressStart(Progress *progress, const char *activity, int64_t total, ProgressUnit unit);

/// Thread-safe. `userData` is a Progress.
void progressAdvance(void *userData, int64_t amount);

/// Clears the bar.
void progressFinish(Progress *progress);

#endif // PRERUN_PLAN_PROGRESS_H
