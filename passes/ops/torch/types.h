// The torch dialect's types and scalar constants. They are read from their text, which is the same
// whether the dialect is registered or not.

#ifndef PRERUN_OPS_TORCH_TYPES_H
#define PRERUN_OPS_TORCH_TYPES_H

#include "capi/core/ir.h"

/// The tensor type of a !torch.vtensor with a rank and a plain dtype, whose integers keep their
/// sign; i64, f64 or i1 for !torch.int, float or bool. Null for any other type.
MlirType torchBuiltinType(MlirType type);

/// The !torch.vtensor for a tensor type with a static shape and a dtype of torch's.
MlirType torchValueTensorOf(MlirType tensor);

/// Whether the type is a !torch.tensor, whose elements can change, or can hold one.
bool torchHoldsMutableTensor(MlirType type);

bool torchIsList(MlirType type);

/// The number by which PyTorch names an element type, as in a `dtype` operand, or -1.
int torchScalarTypeOf(MlirType element);

/// False unless the value is a constant int, float or bool.
bool torchReadNumber(MlirValue value, double *number);

static inline bool torchIsNone(MlirValue value) {
  return opIs(definingOp(value), "torch.constant.none");
}

#endif // PRERUN_OPS_TORCH_TYPES_H
