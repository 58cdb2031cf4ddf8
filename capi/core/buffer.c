#include "capi/core/buffer.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

/// Blocks smaller than SMALLEST_RESERVED are not counted against the memory limit.
enum { SMALLEST_RESERVED = 1 << 12 };

Buffer *bufferBorrow(const void *data, size_t size, void (*destroy)(Buffer *), void *userData) {
  Buffer *buffer = allocate(1, sizeof(Buffer));
  *buffer = (Buffer){.data = (char *)data,
                     .size = size,
                     .references = 1,
                     .destroy = destroy,
                     .userData = userData};
  return buffer;
}

static void unmap(Buffer *buffer) { munmap(buffer->data, buffer->size); }

static void releaseReservation(Buffer *buffer) { memoryRelease((MemoryReservation *)(buffer + 1)); }

Buffer *bufferAllocateFor(size_t size, MemoryNeed need) {
  size_t alignment = size >= HUGE_PAGE ? HUGE_PAGE : BUFFER_ALIGNMENT;
  bool isReserved = size >= SMALLEST_RESERVED;
  size_t header = sizeof(Buffer) + (isReserved ? sizeof(MemoryReservation) : 0);
  // Aligned by hand: for small blocks, malloc is several times faster than aligned_alloc.
  Buffer *buffer = size <= PTRDIFF_MAX / 2 ? malloc(header + alignment + size) : NULL;
  if (!buffer)
    return NULL;
  char *data = (char *)buffer + header;
  data += alignment - (uintptr_t)data % alignment;
  if (isReserved && !memoryReserve((MemoryReservation *)(buffer + 1), data, size, need)) {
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

Buffer *bufferAdoptMapping(const void *data, size_t size) {
  return data == MAP_FAILED ? NULL : bufferBorrow(data, size, unmap, NULL);
}

Buffer *bufferAllocateOnDisk(size_t size, const char *folder) {
  char *path = formatText("%s/.prerun-XXXXXX", folder);
  int descriptor = mkostemp(path, O_CLOEXEC);
  Buffer *buffer = NULL;
  if (descriptor >= 0) {
    unlink(path);
    // Reserve the space first. Otherwise a full disk would raise SIGBUS on a later write.
    if (size <= PTRDIFF_MAX && posix_fallocate(descriptor, 0, (off_t)size) == 0)
      buffer = bufferAdoptMapping(
          mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0), size);
    close(descriptor);
  }
  free(path);
  if (buffer) {
    madvise(buffer->data, size, MADV_HUGEPAGE);
    buffer->isWritable = true;
  }
  return buffer;
}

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

void bufferReleaseOwner(void *buffer) { bufferRelease(buffer); }
