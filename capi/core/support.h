// Helpers for MLIR's strings and diagnostics. Includes base.h, for memory, text and containers.

#ifndef PRERUN_CORE_SUPPORT_H
#define PRERUN_CORE_SUPPORT_H

#include "capi/core/base.h"
#include "capi/core/status.h"
#include "prerun-c/Support.h"

/// The two arguments that "%.*s" takes for an MlirStringRef.
#define REF_ARGS(ref) (int)(ref).length, (ref).data

static inline MlirStringRef ref(const char *text) {
  return mlirStringRefCreate(text, strlen(text));
}
static inline bool refEquals(MlirStringRef a, const char *b) {
  return a.length == strlen(b) && memcmp(a.data, b, a.length) == 0;
}
static inline bool refStartsWith(MlirStringRef text, const char *prefix) {
  return text.length >= strlen(prefix) && memcmp(text.data, prefix, strlen(prefix)) == 0;
}

/// Lets MLIR print to a stdio stream.
static inline void writeToStream(MlirStringRef text, void *file) {
  fwrite(text.data, 1, text.length, file);
}

/// These return text that the caller frees.
char *refToText(MlirStringRef text);
char *typeToText(MlirType type);
char *attributeToText(MlirAttribute attribute);

/// Emits an error, unless `location` is null. Returns STATUS_ERROR, for the caller to return.
PRINTF_LIKE(2) Status errorAt(MlirLocation location, const char *format, ...);

/// Emits `message` as an error and frees it. A null one means success. This is how a message from
/// code that does not use MLIR becomes a diagnostic.
Status emitIfError(MlirLocation location, char *message);

/// As errorAt, at the op's location. The message is prefixed with "'dialect.name' op ".
PRINTF_LIKE(2) Status errorAtOp(MlirOperation op, const char *format, ...);

#endif // PRERUN_CORE_SUPPORT_H
