#include "passes/eval/tiles/write_queue.h"

#include "capi/core/input_pages.h"

#include <sched.h>

/// Enough that the writing thread never runs dry while another one wakes.
enum { MOST_WAITING = 1 };

void writeQueueInit(WriteQueue *queue, ParameterWriter *writer, int64_t largestChunk) {
  // A huge page is faulted in sooner than a quarter of its small ones.
  size_t bytes = (size_t)largestChunk;
  *queue =
      (WriteQueue){.writer = writer,
                   .stagingBytes = bytes > HUGE_PAGE / 4 && bytes < HUGE_PAGE ? HUGE_PAGE : bytes};
  pthread_mutex_init(&queue->mutex, NULL);
  pthread_cond_init(&queue->hasRoom, NULL);
}

void writeQueueDestroy(WriteQueue *queue) {
  for (ptrdiff_t i = 0; i < arrlen(queue->spare); ++i)
    bufferRelease(queue->spare[i]);
  arrfree(queue->spare);
  arrfree(queue->waiting);
  pthread_cond_destroy(&queue->hasRoom);
  pthread_mutex_destroy(&queue->mutex);
}

Buffer *writeQueueStaging(WriteQueue *queue) {
  pthread_mutex_lock(&queue->mutex);
  Buffer *staging = arrlen(queue->spare) ? arrpop(queue->spare) : NULL;
  pthread_mutex_unlock(&queue->mutex);
  return staging ? staging : bufferAllocate(queue->stagingBytes);
}

static int actOnRun(ParameterWriter *writer, RunAction action, size_t index, int64_t offset,
                    const char *data, size_t size) {
  switch (action) {
  case RUN_PREFAULT:
    writerPrepare(writer, index, offset, size);
    break;
  case RUN_WRITE:
    return writerWrite(writer, index, offset, data, size);
  case RUN_BEGIN_IN_PLACE:
    return writerBeginInPlace(writer, index, offset, size);
  case RUN_END_IN_PLACE:
    writerEndInPlace(writer, index, offset, size);
    break;
  }
  return 0;
}

bool forEachRun(ParameterWriter *writer, const Chunk *chunk, RunAction action) {
  const Box *box = &chunk->box;
  int outer = box->rank;
  int64_t run = materialiseJobElementSize(chunk->job), point[MAX_AXES] = {0},
          wholeStrides[MAX_AXES];
  denseStrides(wholeStrides, chunk->job->whole.extents, box->rank, run);
  while (outer > 0 && wholeStrides[outer - 1] == run)
    run *= box->extents[--outer];
  int64_t start = offsetOfPoint(box->origin, wholeStrides, box->rank);
  do {
    if (actOnRun(writer, action, chunk->job->sinkIndex,
                 start + offsetOfPoint(point, wholeStrides, outer),
                 chunk->data + offsetOfPoint(point, chunk->strides, outer), (size_t)run))
      return false;
  } while (nextPoint(point, box->extents, outer));
  return true;
}

/// Called with the mutex held, which it drops during each write.
static void deliverAll(WriteQueue *queue) {
  queue->isWriting = true;
  while (arrlen(queue->waiting)) {
    Chunk chunk = queue->waiting[0];
    arrdel(queue->waiting, 0);
    bool isRefused = queue->isRefused;
    pthread_mutex_unlock(&queue->mutex);
    ++queue->numTaken;
    pthread_cond_broadcast(&queue->hasRoom);
    isRefused = isRefused || !forEachRun(queue->writer, &chunk, RUN_WRITE);
    if (!chunk.staging)
      releaseInputPages(chunk.data, (size_t)(productOf(chunk.box.extents, chunk.box.rank) *
                                             materialiseJobElementSize(chunk.job)));
    pthread_mutex_lock(&queue->mutex);
    queue->isRefused = isRefused;
    if (chunk.staging)
      arrput(queue->spare, chunk.staging);
  }
  queue->isWriting = false;
}

/// Waking a thread that sleeps costs the writer a tenth of a small chunk's time.
static void waitForRoom(WriteQueue *queue) {
  const double secondsAwake = 100e-6;
  for (double start = monotonicSeconds();
       arrlen(queue->waiting) > MOST_WAITING && monotonicSeconds() - start < secondsAwake;) {
    int64_t taken = queue->numTaken;
    pthread_mutex_unlock(&queue->mutex);
    while (queue->numTaken == taken && monotonicSeconds() - start < secondsAwake)
      sched_yield();
    pthread_mutex_lock(&queue->mutex);
  }
  while (arrlen(queue->waiting) > MOST_WAITING)
    pthread_cond_wait(&queue->hasRoom, &queue->mutex);
}

bool writeQueuePost(WriteQueue *queue, const Chunk *chunk) {
  pthread_mutex_lock(&queue->mutex);
  // The writer is behind, so this thread pre-faults the output's pages before it waits.
  if (arrlen(queue->waiting)) {
    pthread_mutex_unlock(&queue->mutex);
    forEachRun(queue->writer, chunk, RUN_PREFAULT);
    pthread_mutex_lock(&queue->mutex);
  }
  arrput(queue->waiting, *chunk);
  if (!queue->isWriting)
    deliverAll(queue);
  waitForRoom(queue);
  bool isRefused = queue->isRefused;
  pthread_mutex_unlock(&queue->mutex);
  return !isRefused;
}
