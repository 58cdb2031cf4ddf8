// Relates an op in the IR to its descriptor.

#ifndef PRERUN_CORE_OP_DESCRIPTOR_H
#define PRERUN_CORE_OP_DESCRIPTOR_H

#include "capi/core/buffer.h"
#include "prerun-c/OpDescriptor.h"

/// The attribute of `op` that stands for `input`, or null if the input is not given that way.
MlirAttribute descriptorInputAttribute(const PrerunOpInputInfo *input, MlirOperation op);

/// The operand of `op` that holds input `input`, or -1 if it is absent or given as an attribute.
intptr_t descriptorOperandOfInput(const PrerunOpDescriptor *descriptor, MlirOperation op,
                                  intptr_t input);

/// Whether only the shape of operand `operand` is read.
bool descriptorReadsOnlyShape(const PrerunOpDescriptor *descriptor, MlirOperation op,
                              intptr_t operand);

/// Gives `tensor` the elements of an attribute, laid out as a PrerunArgument's are, and returns the
/// reference to release. Null, with `tensor` as it was, if they cannot be read.
Buffer *attributeReadRowMajor(MlirAttribute attribute, PrerunTensor *tensor);

/// Calls the descriptor's shape function or kernel with the arguments that `parameters` names.
/// `operands` has one entry per operand of `op`, and `outputs` one per result.
MUST_USE Status descriptorCall(const PrerunOpDescriptor *descriptor, PrerunOpFunction function,
                               const char *const *parameters, MlirOperation op,
                               const PrerunArgument *operands, PrerunArgument *outputs);

#endif // PRERUN_CORE_OP_DESCRIPTOR_H
