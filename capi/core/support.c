#include "capi/core/support.h"

#include "mlir-c/Diagnostics.h"

#include <stdarg.h>
#include <time.h>

__attribute__((noreturn)) static void outOfMemory(void) {
  fputs("prerun: out of memory\n", stderr);
  abort();
}

static void *orAbort(void *memory) {
  if (!memory)
    outOfMemory();
  return memory;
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

__attribute__((format(printf, 1, 0))) static char *formatList(const char *format, va_list list) {
  char *text;
  if (vasprintf(&text, format, list) < 0)
    outOfMemory();
  return text;
}

char *formatText(const char *format, ...) {
  va_list list;
  va_start(list, format);
  char *text = formatList(format, list);
  va_end(list);
  return text;
}

char *refToText(MlirStringRef text) {
  char *copy = allocate(text.length + 1, 1);
  return text.length ? memcpy(copy, text.data, text.length) : copy;
}

static void appendPiece(MlirStringRef piece, void *userData) {
  char **pieces = userData;
  if (piece.length)
    memcpy(arraddnptr(*pieces, piece.length), piece.data, piece.length);
}

static char *joinPieces(char *pieces) {
  char *text = refToText(mlirStringRefCreate(pieces, arrlenu(pieces)));
  arrfree(pieces);
  return text;
}

char *typeToText(MlirType type) {
  char *pieces = NULL;
  mlirTypePrint(type, appendPiece, &pieces);
  return joinPieces(pieces);
}

char *attributeToText(MlirAttribute attribute) {
  char *pieces = NULL;
  mlirAttributePrint(attribute, appendPiece, &pieces);
  return joinPieces(pieces);
}

void textBegin(TextBuilder *builder) {
  builder->file = open_memstream(&builder->text, &builder->length);
  if (!builder->file)
    outOfMemory();
}

char *textEnd(TextBuilder *builder) {
  if (fclose(builder->file) != 0)
    outOfMemory();
  return builder->text;
}

bool errorAt(MlirLocation location, const char *format, ...) {
  if (mlirLocationIsNull(location))
    return false;
  va_list list;
  va_start(list, format);
  char *message = formatList(format, list);
  va_end(list);
  mlirEmitError(location, message);
  free(message);
  return false;
}

bool errorAtOp(MlirOperation op, const char *format, ...) {
  va_list list;
  va_start(list, format);
  char *message = formatList(format, list);
  va_end(list);
  errorAt(mlirOperationGetLocation(op), "'%.*s' op %s",
          REF_ARGS(mlirIdentifierStr(mlirOperationGetName(op))), message);
  free(message);
  return false;
}

double monotonicSeconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}
