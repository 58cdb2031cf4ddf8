#include "capi/core/base.h"

#include <time.h>

__attribute__((returns_nonnull)) static void *orAbort(void *memory) {
  if (memory)
    return memory;
  fputs("prerun: out of memory\n", stderr);
  abort();
}

void *allocateUninitialised(size_t size) { return orAbort(malloc(size ? size : 1)); }

void *allocate(size_t count, size_t size) {
  enum { LARGEST_CACHED = 1024 };
  size_t bytes;
  if (__builtin_mul_overflow(count, size, &bytes) || bytes > LARGEST_CACHED)
    return orAbort(calloc(count, size));
  // glibc's calloc bypasses the thread's cache, and compilers turn malloc and memset into calloc.
  void *memory = allocateUninitialised(bytes);
  explicit_bzero(memory, bytes);
  return memory;
}

char *formatTextList(const char *format, va_list list) {
  char *text;
  return orAbort(vasprintf(&text, format, list) < 0 ? NULL : text);
}

char *formatText(const char *format, ...) {
  va_list list;
  va_start(list, format);
  char *text = formatTextList(format, list);
  va_end(list);
  return text;
}

char *duplicateText(const char *text) { return orAbort(strdup(text)); }

void freeTextArray(char **texts) {
  for (ptrdiff_t i = 0; i < arrlen(texts); ++i)
    free(texts[i]);
  arrfree(texts);
}

void textBegin(TextBuilder *builder) {
  builder->file = orAbort(open_memstream(&builder->text, &builder->length));
}

char *textEnd(TextBuilder *builder) {
  return orAbort(fclose(builder->file) == 0 ? builder->text : NULL);
}

double monotonicSeconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}
