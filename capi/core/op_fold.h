// Runs a descriptor's shape function and kernel on attributes, for the folders that work in those.

#ifndef PRERUN_CORE_OP_FOLD_H
#define PRERUN_CORE_OP_FOLD_H

#include "capi/core/op_descriptor.h"

/// Larger tensors are for the evaluator: an attribute is never freed.
#define MAX_FOLDED_ELEMENTS 65536

typedef struct {
  MlirType type;
  /// Null unless it is constant.
  MlirAttribute value;
} KnownValue;

/// What the IR itself says of `value`.
KnownValue knownValueOf(MlirValue value);

typedef enum { FOLD_DONE, FOLD_NOT_KNOWN, FOLD_FAILED } FoldStatus;

/// In these, `operands` has one entry per operand of `op`, and `results` one per result, with its
/// type set. The first makes the types more exact, and the second sets the values.
FoldStatus descriptorInferTypes(const PrerunOpDescriptor *descriptor, MlirOperation op,
                                const KnownValue *operands, KnownValue *results);
FoldStatus descriptorFold(const PrerunOpDescriptor *descriptor, MlirOperation op,
                          const KnownValue *operands, KnownValue *results);

/// The operand that the op's one result views, if its check is sure to hold, or else -1.
intptr_t descriptorProvenView(const PrerunOpDescriptor *descriptor, MlirOperation op,
                              const KnownValue *operands, MlirType resultType);

#endif // PRERUN_CORE_OP_FOLD_H
