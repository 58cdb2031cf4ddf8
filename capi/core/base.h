// Memory, text and containers. Nothing here needs MLIR; support.h adds what does.

#ifndef PRERUN_CORE_BASE_H
#define PRERUN_CORE_BASE_H

// stb_ds spells `typeof` without underscores, which strict C11 lacks.
#define typeof __typeof__
#include <stb/stb_ds.h>

// Route its hash maps through the faster wrappers in containers.c.
#undef stbds_hmget_key_wrapper
#undef stbds_hmput_key_wrapper
#undef stbds_hmdel_key_wrapper
#define stbds_hmget_key_wrapper mapGetKey
#define stbds_hmput_key_wrapper mapPutKey
#define stbds_hmdel_key_wrapper mapDeleteKey
void *mapGetKey(void *map, size_t entrySize, void *key, size_t keySize, int mode);
void *mapPutKey(void *map, size_t entrySize, void *key, size_t keySize, int mode);
void *mapDeleteKey(void *map, size_t entrySize, void *key, size_t keySize, ptrdiff_t keyOffset,
                   int mode);

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(formatIndex) __attribute__((format(printf, formatIndex, (formatIndex) + 1)))

/// Zeroed memory for bookkeeping. Aborts when memory runs out, as MLIR does. Allocate tensor data
/// through buffer.h instead, which returns null.
__attribute__((returns_nonnull)) void *allocate(size_t count, size_t size);

__attribute__((returns_nonnull)) void *allocateUninitialised(size_t size);

static inline int64_t minInt(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t maxInt(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t divideRoundingUp(int64_t a, int64_t b) { return a / b + (a % b > 0); }

/// For sizes and counts, which are not negative: INT64_MAX stands for anything larger.
static inline int64_t saturatingAdd(int64_t a, int64_t b) {
  int64_t sum;
  return __builtin_add_overflow(a, b, &sum) ? INT64_MAX : sum;
}
static inline int64_t saturatingMultiply(int64_t a, int64_t b) {
  int64_t product;
  return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

/// These return text that the caller frees.
PRINTF_LIKE(1) char *formatText(const char *format, ...);
__attribute__((format(printf, 1, 0))) char *formatTextList(const char *format, va_list list);
char *duplicateText(const char *text);

/// Frees an stb_ds array of strings, and the strings.
void freeTextArray(char **texts);

/// Text that is written with stdio. It must not move between textBegin and textEnd.
typedef struct {
  FILE *file;
  char *text;
  size_t length;
} TextBuilder;
void textBegin(TextBuilder *builder);

/// The text, which the caller frees.
char *textEnd(TextBuilder *builder);

/// Seconds on a clock that never goes back.
double monotonicSeconds(void);

#endif // PRERUN_CORE_BASE_H
