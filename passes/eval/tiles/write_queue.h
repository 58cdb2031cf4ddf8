// Holds finished chunks on their way to one file. The kernel lets one thread at a time write to a
// file, so a thread that finds another writing leaves its chunk to that one, and computes the next.

#ifndef PRERUN_EVAL_TILES_WRITE_QUEUE_H
#define PRERUN_EVAL_TILES_WRITE_QUEUE_H

#include "capi/parameters/writer.h"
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

typedef enum { RUN_PREFAULT, RUN_WRITE, RUN_BEGIN_IN_PLACE, RUN_END_IN_PLACE } RunAction;

/// Calls the writer on each part of the chunk that is contiguous in the result. False on an error.
bool forEachRun(ParameterWriter *writer, const Chunk *chunk, RunAction action);

/// Its functions may be called from several threads at once. It is empty whenever none is running.
typedef struct {
  ParameterWriter *writer;
  size_t stagingBytes;
  pthread_mutex_t mutex;
  pthread_cond_t hasRoom;
  /// stb_ds arrays.
  Chunk *waiting;
  Buffer **spare;
  /// Of the chunks that have left `waiting`. It is read without the mutex.
  _Atomic int64_t numTaken;
  bool isWriting, isRefused;
} WriteQueue;

void writeQueueInit(WriteQueue *queue, ParameterWriter *writer, int64_t largestChunk);
void writeQueueDestroy(WriteQueue *queue);

/// Memory for a chunk's data, or null if there is none. Posting the chunk gives it back.
Buffer *writeQueueStaging(WriteQueue *queue);

/// Waits while the file is far behind. False once a write has failed.
bool writeQueuePost(WriteQueue *queue, const Chunk *chunk);

#endif // PRERUN_EVAL_TILES_WRITE_QUEUE_H
