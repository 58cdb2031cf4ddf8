#include "capi/core/buffer.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

/// Smaller blocks count as bookkeeping, as the values that hold them do.
enum { ALIGNMENT = 64, SMALLEST_RESERVED = 1 << 12 };

Buffer *bufferBorrow(const void *data, size_t size, void (*destroy)(Buffer *), void *userData) {
  Buffer *buffer = allocate(1, sizeof(Buffer));
  buffer->data = (char *)data;
  buffer->size = size;
  buffer->destroy = destroy;
  buffer->userData = userData;
  atomic_init(&buffer->references, 1);
  return buffer;
}

static void unmap(Buffer *buffer) { munmap(buffer->data, buffer->size); }

static void releaseReservation(Buffer *buffer) { memoryRelease((Reservation *)(buffer + 1)); }

Buffer *bufferAllocateFor(size_t size, MemoryNeed need) {
  size_t alignment = size >= HUGE_PAGE ? HUGE_PAGE : ALIGNMENT;
  bool isReserved = size >= SMALLEST_RESERVED;
  size_t header = sizeof(Buffer) + (isReserved ? sizeof(Reservation) : 0);
  // Aligned by hand: for small blocks, malloc is several times faster than aligned_alloc.
  Buffer *buffer = size <= PTRDIFF_MAX / 2 ? malloc(header + alignment + size) : NULL;
  if (!buffer)
    return NULL;
  char *data = (char *)buffer + header;
  data += alignment - (uintptr_t)data % alignment;
  if (isReserved && !memoryReserve((Reservation *)(buffer + 1), data, size, need)) {
    free(buffer);
    return NULL;
  }
  // Faulting in small pages takes longer than computing what goes into them.
  if (size >= HUGE_PAGE)
    madvise(data, size, MADV_HUGEPAGE);
  *buffer = (Buffer){.data = data,
                     .size = size,
                     .isWritable = true,
                     .references = 1,
                     .destroy = isReserved ? releaseReservation : NULL};
  return buffer;
}

static Buffer *map(int descriptor, size_t size, int protection) {
  if (size == 0)
    return bufferBorrow("", 0, NULL, NULL);
  void *data = mmap(NULL, size, protection, MAP_SHARED, descriptor, 0);
  return data == MAP_FAILED ? NULL : bufferBorrow(data, size, unmap, NULL);
}

Buffer *bufferAllocateOnDisk(size_t size, const char *folder) {
  char *path = formatText("%s/.prerun-XXXXXX", folder);
  int descriptor = mkostemp(path, O_CLOEXEC);
  Buffer *buffer = NULL;
  if (descriptor >= 0) {
    unlink(path);
    // Reserved first, or a full disk would show as SIGBUS.
    if (size <= PTRDIFF_MAX && posix_fallocate(descriptor, 0, (off_t)size) == 0)
      buffer = map(descriptor, size, PROT_READ | PROT_WRITE);
    close(descriptor);
  }
  free(path);
  if (buffer) {
    madvise(buffer->data, size, MADV_HUGEPAGE);
    buffer->isWritable = true;
  }
  return buffer;
}

Buffer *bufferMapFile(int descriptor, size_t size) { return map(descriptor, size, PROT_READ); }

Buffer *bufferRetain(Buffer *buffer) {
  if (buffer)
    atomic_fetch_add_explicit(&buffer->references, 1, memory_order_relaxed);
  return buffer;
}

void bufferRelease(Buffer *buffer) {
  if (!buffer || atomic_fetch_sub_explicit(&buffer->references, 1, memory_order_acq_rel) != 1)
    return;
  if (buffer->destroy)
    buffer->destroy(buffer);
  free(buffer);
}
