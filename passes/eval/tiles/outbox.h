// Holds finished chunks on their way to the sink. The kernel lets one thread at a time write to a
// file, so a thread that finds another writing leaves its chunk to that one, and computes the next.

#ifndef PRERUN_EVAL_TILES_OUTBOX_H
#define PRERUN_EVAL_TILES_OUTBOX_H

#include "passes/eval/tiles/render.h"

#include <pthread.h>

typedef struct {
  const RenderJob *job;
  Box chunk;
  /// The chunk's first element, and the strides of the memory around it.
  const char *data;
  int64_t strides[MAX_AXES];
  /// From outboxStaging, or null if `data` outlives the outbox.
  Buffer *staging;
} Parcel;

/// Its functions may be called from several threads at once. It is empty whenever none is running.
typedef struct {
  RenderSink sink;
  size_t stagingBytes;
  pthread_mutex_t mutex;
  pthread_cond_t hasRoom;
  /// stb_ds arrays.
  Parcel *waiting;
  Buffer **spare;
  bool isWriting, isRefused;
} Outbox;

void outboxInit(Outbox *outbox, RenderSink sink, int64_t largestParcel);
void outboxDestroy(Outbox *outbox);

/// Memory for a parcel's data, or null if there is none. Posting the parcel gives it back.
Buffer *outboxStaging(Outbox *outbox);

/// Waits while the sink is far behind. False once the sink has refused a write.
bool outboxPost(Outbox *outbox, const Parcel *parcel);

#endif // PRERUN_EVAL_TILES_OUTBOX_H
