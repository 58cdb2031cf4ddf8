// Holds finished chunks on their way to the sink. The kernel lets one thread at a time write to a
// file, so a thread that finds another writing leaves its chunk to that one, and computes the next.

#ifndef PRERUN_EVAL_TILES_WRITE_QUEUE_H
#define PRERUN_EVAL_TILES_WRITE_QUEUE_H

#include "passes/eval/tiles/materialise.h"

#include <pthread.h>

typedef struct {
  const MaterialiseJob *job;
  Box box;
  /// The chunk's first element, and the strides of the memory around it.
  const char *data;
  int64_t strides[MAX_AXES];
  /// From writeQueueStaging, or null if `data` outlives the queue.
  Buffer *staging;
} Chunk;

/// Its functions may be called from several threads at once. It is empty whenever none is running.
typedef struct {
  MaterialiseSink sink;
  size_t stagingBytes;
  pthread_mutex_t mutex;
  pthread_cond_t hasRoom;
  /// stb_ds arrays.
  Chunk *waiting;
  Buffer **spare;
  bool isWriting, isRefused;
} WriteQueue;

void writeQueueInit(WriteQueue *queue, MaterialiseSink sink, int64_t largestChunk);
void writeQueueDestroy(WriteQueue *queue);

/// Memory for a chunk's data, or null if there is none. Posting the chunk gives it back.
Buffer *writeQueueStaging(WriteQueue *queue);

/// Waits while the sink is far behind. False once the sink has refused a write.
bool writeQueuePost(WriteQueue *queue, const Chunk *chunk);

#endif // PRERUN_EVAL_TILES_WRITE_QUEUE_H
