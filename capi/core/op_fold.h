// Runs a descriptor's shape function and kernel on attributes, for the folders that work in those.

#ifndef PRERUN_CORE_OP_FOLD_H
#define PRERUN_CORE_OP_FOLD_H

#include "capi/core/op_descriptor.h"

typedef struct {
  MlirType type;
  /// Null unless it is constant.
  MlirAttribute value;
} KnownValue;

/// What the IR itself says of `value`.
KnownValue knownValueOf(MlirValue value);

/// In these, `operands` has one entry per operand of `op`, and `results` one per result, with its
/// type set. The first makes the types more exact, and the second sets the values. They fail
/// with REASON_NO_VALUE if too little is known, and with REASON_KERNEL_FAILED if the op would fail.
MUST_USE Status descriptorInferTypes(const PrerunOpDescriptor *descriptor, MlirOperation op,
                                     const KnownValue *operands, KnownValue *results);
MUST_USE Status descriptorFold(const PrerunOpDescriptor *descriptor, MlirOperation op,
                               const KnownValue *operands, KnownValue *results);

/// The operand that the op's one result views, if its check is sure to hold, or else -1.
intptr_t descriptorProvenView(const PrerunOpDescriptor *descriptor, MlirOperation op,
                              const KnownValue *operands, MlirType resultType);

#endif // PRERUN_CORE_OP_FOLD_H
