#include "passes/plan/progress.h"

#include "passes/plan/report.h"

#include <unistd.h>

#define CLEAR_LINE "\r\033[K"

static const double secondsBeforeShowing = 0.5, secondsBetweenDrawings = 0.1;

void progressStart(Progress *progress, const char *activity, int64_t total, ProgressUnit unit) {
  *progress = (Progress){.activity = activity,
                         .total = total,
                         .unit = unit,
                         .isEnabled = total > 0 && isatty(STDERR_FILENO),
                         .nextDrawing = monotonicSeconds() + secondsBeforeShowing};
  pthread_mutex_init(&progress->lock, NULL);
}

static void draw(const Progress *progress) {
  static const char bar[] = "##############################";
  const int width = (int)strlen(bar);
  double share = (double)progress->done / (double)progress->total;
  SizeText total = sizeText(progress->total);
  if (progress->unit == PROGRESS_OPS)
    snprintf(total.text, sizeof total.text, "%d ops", (int)progress->total);
  fprintf(stderr, CLEAR_LINE "prerun: %s [%-*.*s] %3.0f%% of %s", progress->activity, width,
          (int)(share * width), bar, 100 * share, total.text);
}

void progressAdvance(void *userData, int64_t amount) {
  Progress *progress = userData;
  if (!progress->isEnabled)
    return;
  pthread_mutex_lock(&progress->lock);
  progress->done += amount;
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
