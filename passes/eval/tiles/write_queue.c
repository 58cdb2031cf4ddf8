#include "passes/eval/tiles/write_queue.h"

/// Enough that the writing thread never runs dry while another one wakes.
enum { MOST_WAITING = 1 };

void writeQueueInit(WriteQueue *queue, MaterialiseSink sink, int64_t largestChunk) {
  // A huge page is faulted in sooner than a quarter of its small ones.
  size_t bytes = (size_t)largestChunk;
  *queue = (WriteQueue){
      .sink = sink, .stagingBytes = bytes > HUGE_PAGE / 4 && bytes < HUGE_PAGE ? HUGE_PAGE : bytes};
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

typedef enum { ANNOUNCE, WRITE } Errand;

/// Hands the sink each run of the chunk that is dense in the whole.
static bool deliver(MaterialiseSink sink, const Chunk *staged, Errand errand) {
  const Box *chunk = &staged->chunk;
  int outer = chunk->rank;
  int64_t run = materialiseJobElementSize(staged->job), point[MAX_AXES] = {0},
          wholeStrides[MAX_AXES];
  denseStrides(wholeStrides, staged->job->whole.extents, chunk->rank, run);
  while (outer > 0 && wholeStrides[outer - 1] == run)
    run *= chunk->extents[--outer];
  int64_t start = offsetOfPoint(chunk->origin, wholeStrides, chunk->rank);
  do {
    int64_t offset = start + offsetOfPoint(point, wholeStrides, outer);
    if (errand == ANNOUNCE)
      sink.prepare(sink.writer, staged->job->sinkIndex, offset, (size_t)run);
    else if (!sink.write(sink.writer, staged->job->sinkIndex, offset,
                         staged->data + offsetOfPoint(point, staged->strides, outer), (size_t)run))
      return false;
  } while (nextPoint(point, chunk->extents, outer));
  return true;
}

/// Called with the mutex held, which it drops during each write.
static void deliverAll(WriteQueue *queue) {
  queue->isWriting = true;
  while (arrlen(queue->waiting)) {
    Chunk staged = queue->waiting[0];
    arrdel(queue->waiting, 0);
    bool isRefused = queue->isRefused;
    pthread_mutex_unlock(&queue->mutex);
    pthread_cond_broadcast(&queue->hasRoom);
    isRefused = isRefused || !deliver(queue->sink, &staged, WRITE);
    pthread_mutex_lock(&queue->mutex);
    queue->isRefused = isRefused;
    if (staged.staging)
      arrput(queue->spare, staged.staging);
  }
  queue->isWriting = false;
}

bool writeQueuePost(WriteQueue *queue, const Chunk *staged) {
  pthread_mutex_lock(&queue->mutex);
  // The sink is behind, so this thread has time to spare.
  if (arrlen(queue->waiting)) {
    pthread_mutex_unlock(&queue->mutex);
    deliver(queue->sink, staged, ANNOUNCE);
    pthread_mutex_lock(&queue->mutex);
  }
  arrput(queue->waiting, *staged);
  if (!queue->isWriting)
    deliverAll(queue);
  while (arrlen(queue->waiting) > MOST_WAITING)
    pthread_cond_wait(&queue->hasRoom, &queue->mutex);
  bool isRefused = queue->isRefused;
  pthread_mutex_unlock(&queue->mutex);
  return !isRefused;
}
