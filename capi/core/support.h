// Memory, text, containers and errors, for all of Prerun's C.

#ifndef PRERUN_CORE_SUPPORT_H
#define PRERUN_CORE_SUPPORT_H

#include "prerun-c/Support.h"

// stb_ds spells it without underscores, which strict C11 lacks.
#define typeof __typeof__
#include <stb/stb_ds.h>

// Its maps go through containers.c.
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

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(formatIndex) __attribute__((format(printf, formatIndex, (formatIndex) + 1)))

/// The two arguments that "%.*s" takes for an MlirStringRef.
#define REF_ARGS(ref) (int)(ref).length, (ref).data

/// Zeroed memory for bookkeeping. Aborts when there is none, as MLIR does; tensor data goes
/// through buffer.h, where failure is survivable.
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

static inline MlirStringRef ref(const char *text) {
  return mlirStringRefCreate(text, strlen(text));
}
static inline bool refEquals(MlirStringRef a, const char *b) {
  return a.length == strlen(b) && memcmp(a.data, b, a.length) == 0;
}
static inline bool refStartsWith(MlirStringRef text, const char *prefix) {
  return text.length >= strlen(prefix) && memcmp(text.data, prefix, strlen(prefix)) == 0;
}

static inline MlirLogicalResult logicalResult(bool succeeded) {
  return succeeded ? mlirLogicalResultSuccess() : mlirLogicalResultFailure();
}

/// These return text that the caller frees.
PRINTF_LIKE(1) char *formatText(const char *format, ...);
char *refToText(MlirStringRef text);
char *typeToText(MlirType type);
char *attributeToText(MlirAttribute attribute);

/// Text that is written with stdio. It must not move between textBegin and textEnd.
typedef struct {
  FILE *file;
  char *text;
  size_t length;
} TextBuilder;
void textBegin(TextBuilder *builder);

/// The text, which the caller frees.
char *textEnd(TextBuilder *builder);

/// Emits an error, unless `location` is null. Returns false, so that a caller can return it.
PRINTF_LIKE(2) bool errorAt(MlirLocation location, const char *format, ...);

/// As errorAt, for a message that goes on from "'dialect.name' op ".
PRINTF_LIKE(2) bool errorAtOp(MlirOperation op, const char *format, ...);

/// Seconds on a clock that never goes back.
double monotonicSeconds(void);

#endif // PRERUN_CORE_SUPPORT_H
