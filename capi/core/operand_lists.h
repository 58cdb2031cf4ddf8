// Changes an op's operands together with the attributes that go by their positions.

#ifndef PRERUN_CORE_OPERAND_LISTS_H
#define PRERUN_CORE_OPERAND_LISTS_H

#include "capi/core/ir.h"

/// Erases the operands that are set in `erase`, and updates the sizes of the op's operand groups.
void eraseOperands(MlirOperation op, const bool *erase);

/// Appends the stb_ds array `added` to a call's operands. They get no attributes.
void appendCallOperands(MlirOperation call, const MlirValue *added);

/// `name` is `arg_attrs` or `res_attrs`, which the op may lack. Erases the entries that are set
/// among the `count` flags of `erase`, and keeps any after those.
void eraseListedAttributes(MlirOperation op, const char *name, const bool *erase, intptr_t count);

/// Sets the op's `arg_attrs` to its first `count`, and then those of the stb_ds array `added`.
void extendArgumentAttributes(MlirOperation op, intptr_t count, const MlirAttribute *added);

#endif // PRERUN_CORE_OPERAND_LISTS_H
