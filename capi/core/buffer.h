// Shared ownership of tensor data, wherever it lives: heap, mapped file or somebody else's memory.

#ifndef PRERUN_CORE_BUFFER_H
#define PRERUN_CORE_BUFFER_H

#include "capi/core/memory_limit.h"

#include <stdatomic.h>

/// Reference-counted; retain and release are thread-safe and accept null.
typedef struct Buffer {
  char *data;
  size_t size;
  /// Whether Prerun allocated the memory, and so may overwrite it once it holds the only reference.
  bool isWritable;
  atomic_long references;
  void (*destroy)(struct Buffer *buffer);
  void *userData;
} Buffer;

enum { BUFFER_ALIGNMENT = 64, HUGE_PAGE = 2 << 20 };

/// Uninitialised memory, at BUFFER_ALIGNMENT. Null if the machine or the container has no room.
Buffer *bufferAllocateFor(size_t size, MemoryNeed need);

static inline Buffer *bufferAllocate(size_t size) {
  return bufferAllocateFor(size, MEMORY_REQUIRED);
}

/// Zeroed memory that is backed by a nameless file in `folder`, and so takes no heap. Null if the
/// disk has no room.
Buffer *bufferAllocateOnDisk(size_t size, const char *folder);

/// Takes over what mmap returned, and unmaps it on the last release. Null if mmap failed.
Buffer *bufferAdoptMapping(const void *data, size_t size);

/// Wraps memory that the caller owns. `destroy`, which may be null, is called on the last release.
Buffer *bufferBorrow(const void *data, size_t size, void (*destroy)(Buffer *), void *userData);

Buffer *bufferRetain(Buffer *buffer);
void bufferRelease(Buffer *buffer);

/// The same, as the callback of somebody who was handed a reference.
void bufferReleaseOwner(void *buffer);

static inline MlirStringRef bufferBytes(const Buffer *buffer) {
  return mlirStringRefCreate(buffer->data, buffer->size);
}

#endif // PRERUN_CORE_BUFFER_H
