#include "passes/eval/tiles/outbox.h"

/// Enough that the writing thread never runs dry while another one wakes.
enum { MOST_WAITING = 1 };

void outboxInit(Outbox *outbox, RenderSink sink, int64_t largestParcel) {
  // A huge page is faulted in sooner than a quarter of its small ones.
  size_t bytes = (size_t)largestParcel;
  *outbox = (Outbox){
      .sink = sink, .stagingBytes = bytes > HUGE_PAGE / 4 && bytes < HUGE_PAGE ? HUGE_PAGE : bytes};
  pthread_mutex_init(&outbox->mutex, NULL);
  pthread_cond_init(&outbox->hasRoom, NULL);
}

void outboxDestroy(Outbox *outbox) {
  for (ptrdiff_t i = 0; i < arrlen(outbox->spare); ++i)
    bufferRelease(outbox->spare[i]);
  arrfree(outbox->spare);
  arrfree(outbox->waiting);
  pthread_cond_destroy(&outbox->hasRoom);
  pthread_mutex_destroy(&outbox->mutex);
}

Buffer *outboxStaging(Outbox *outbox) {
  pthread_mutex_lock(&outbox->mutex);
  Buffer *staging = arrlen(outbox->spare) ? arrpop(outbox->spare) : NULL;
  pthread_mutex_unlock(&outbox->mutex);
  return staging ? staging : bufferAllocate(outbox->stagingBytes);
}

typedef enum { ANNOUNCE, WRITE } Errand;

/// Hands the sink each run of the chunk that is dense in the whole.
static bool deliver(RenderSink sink, const Parcel *parcel, Errand errand) {
  const Box *chunk = &parcel->chunk;
  int outer = chunk->rank;
  int64_t run = renderJobElementSize(parcel->job), point[MAX_AXES] = {0}, wholeStrides[MAX_AXES];
  denseStrides(wholeStrides, parcel->job->whole.extents, chunk->rank, run);
  while (outer > 0 && wholeStrides[outer - 1] == run)
    run *= chunk->extents[--outer];
  int64_t start = offsetOfPoint(chunk->origin, wholeStrides, chunk->rank);
  do {
    int64_t offset = start + offsetOfPoint(point, wholeStrides, outer);
    if (errand == ANNOUNCE)
      sink.prepare(sink.writer, parcel->job->sinkIndex, offset, (size_t)run);
    else if (!sink.write(sink.writer, parcel->job->sinkIndex, offset,
                         parcel->data + offsetOfPoint(point, parcel->strides, outer), (size_t)run))
      return false;
  } while (nextPoint(point, chunk->extents, outer));
  return true;
}

/// Called with the mutex held, which it drops during each write.
static void deliverAll(Outbox *outbox) {
  outbox->isWriting = true;
  while (arrlen(outbox->waiting)) {
    Parcel parcel = outbox->waiting[0];
    arrdel(outbox->waiting, 0);
    bool isRefused = outbox->isRefused;
    pthread_mutex_unlock(&outbox->mutex);
    pthread_cond_broadcast(&outbox->hasRoom);
    isRefused = isRefused || !deliver(outbox->sink, &parcel, WRITE);
    pthread_mutex_lock(&outbox->mutex);
    outbox->isRefused = isRefused;
    if (parcel.staging)
      arrput(outbox->spare, parcel.staging);
  }
  outbox->isWriting = false;
}

bool outboxPost(Outbox *outbox, const Parcel *parcel) {
  pthread_mutex_lock(&outbox->mutex);
  // The sink is behind, so this thread has time to spare.
  if (arrlen(outbox->waiting)) {
    pthread_mutex_unlock(&outbox->mutex);
    deliver(outbox->sink, parcel, ANNOUNCE);
    pthread_mutex_lock(&outbox->mutex);
  }
  arrput(outbox->waiting, *parcel);
  if (!outbox->isWriting)
    deliverAll(outbox);
  while (arrlen(outbox->waiting) > MOST_WAITING)
    pthread_cond_wait(&outbox->hasRoom, &outbox->mutex);
  bool isRefused = outbox->isRefused;
  pthread_mutex_unlock(&outbox->mutex);
  return !isRefused;
}
