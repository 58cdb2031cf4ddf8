#include "capi/core/input_pages.h"

#include <pthread.h>
#include <sys/mman.h>

/// The evaluator sees only addresses, since the data reaches it through MLIR's attributes.
static Buffer **inputs;
static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;

static void unmapInput(Buffer *buffer) {
  pthread_rwlock_wrlock(&lock);
  ptrdiff_t i = arrlen(inputs) - 1;
  while (inputs[i] != buffer)
    --i;
  arrdelswap(inputs, i);
  if (!arrlen(inputs))
    arrfree(inputs);
  pthread_rwlock_unlock(&lock);
  munmap(buffer->data, buffer->size);
}

Buffer *bufferOfInputFile(const void *data, size_t size) {
  Buffer *buffer = bufferBorrow(data, size, unmapInput, NULL);
  // What comes from the disk is then read into huge pages, which take far less time to map.
  madvise((void *)data, size, MADV_HUGEPAGE);
  pthread_rwlock_wrlock(&lock);
  arrput(inputs, buffer);
  pthread_rwlock_unlock(&lock);
  return buffer;
}

void faultInPages(const char *data, size_t size) {
  for (size_t at = 0; at < size; at += FAULT_WINDOW - ((uintptr_t)data + at) % FAULT_WINDOW)
    (void)*(const volatile char *)(data + at);
}

void releaseInputPages(const void *data, size_t size) {
  // A huge page goes if any of it is released. Less than a part of a window is not worth a system
  // call.
  enum { LEAST = FAULT_WINDOW / 4 };
  if (size < LEAST)
    return;
  pthread_rwlock_rdlock(&lock);
  for (ptrdiff_t i = 0; i < arrlen(inputs); ++i) {
    size_t offset = (uintptr_t)data - (uintptr_t)inputs[i]->data;
    if (offset >= inputs[i]->size)
      continue;
    int64_t first = (int64_t)(offset - offset % FAULT_WINDOW);
    int64_t end = minInt(divideRoundingUp((int64_t)(offset + size), FAULT_WINDOW) * FAULT_WINDOW,
                         (int64_t)inputs[i]->size);
    madvise(inputs[i]->data + first, (size_t)(end - first), MADV_DONTNEED);
    break;
  }
  pthread_rwlock_unlock(&lock);
}
