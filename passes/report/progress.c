#include "passes/report/progress.h"

#include "passes/report/report.h"

#include <stdio.h>
#include <unistd.h>

#define CLEAR_LINE "\r\033[K"

static const double secondsBeforeShowing = 0.5, secondsBetweenDrawings = 0.1;

void progressStart(Progress *progress, const char *activity, int64_t totalBytes) {
  *progress = (Progress){.activity = activity,
                         .totalBytes = totalBytes,
                         .isEnabled = totalBytes > 0 && isatty(STDERR_FILENO),
                         .nextDrawing = monotonicSeconds() + secondsBeforeShowing};
  pthread_mutex_init(&progress->lock, NULL);
}

static void draw(const Progress *progress) {
  static const char bar[] = "##############################";
  const int width = (int)strlen(bar);
  double share = (double)progress->doneBytes / (double)progress->totalBytes;
  fprintf(stderr, CLEAR_LINE "prerun: %s [%-*.*s] %3.0f%% of %s", progress->activity, width,
          (int)(share * width), bar, 100 * share, sizeText(progress->totalBytes).text);
}

void progressAdvance(void *userData, int64_t bytes) {
  Progress *progress = userData;
  if (!progress->isEnabled)
    return;
  pthread_mutex_lock(&progress->lock);
  progress->doneBytes += bytes;
  double now = monotonicSeconds();
  if (now >= progress->nextDrawing) {
    progress->nextDrawing = now + secondsBetweenDrawings;
    progress->isShown = true;
    draw(progress);
  }
  pthread_mutex_unlock(&progress->lock);
}

void progressFinish(Progress *progress) {
  if (progress->isShown)
    fputs(CLEAR_LINE, stderr);
  pthread_mutex_destroy(&progress->lock);
}
