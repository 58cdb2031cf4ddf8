// Traces a value back through views and casts to the buffer that it points into.

#ifndef PRERUN_GPU_ORIGINS_H
#define PRERUN_GPU_ORIGINS_H

#include "capi/core/ir.h"

typedef enum {
  /// It may point anywhere: it was selected, carried by a loop, loaded or returned by a call.
  ORIGIN_OPAQUE,
  ORIGIN_ARGUMENT,
  /// An allocation, a global or a number, none of which derives from an argument.
  ORIGIN_INDEPENDENT,
} OriginKind;

typedef struct {
  OriginKind kind;
  MlirValue root;
  /// The bitwise or of the bytes by which each view moved the start, with 1 for an unknown
  /// distance. Any power of two that divides this divides the whole distance.
  uint64_t shifts;
} BufferOrigin;

/// An stb_ds map of the origins found so far, which starts null and which the caller frees.
typedef struct {
  const void *key;
  BufferOrigin value;
} OriginMap;

BufferOrigin originOf(OriginMap **known, MlirValue value);

/// The view that `op` makes of its operand, or null if it makes none.
MlirValue viewOfOperand(MlirOperation op, intptr_t operand);

/// Whether `op` allocates a buffer or names a global one.
bool opGivesIndependentBuffer(MlirOperation op);

/// False only for types through which memory cannot be reached.
bool typeMayBeAddress(MlirType type);

#endif // PRERUN_GPU_ORIGINS_H
