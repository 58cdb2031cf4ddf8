// What the rows of the torch dialect share.

#ifndef PRERUN_OPS_TORCH_TORCH_H
#define PRERUN_OPS_TORCH_TORCH_H

#include "passes/ops/interpreter/conversion.h"
#include "passes/ops/torch/types.h"
#include "passes/ops/work.h"

extern const ModelDialect torchModel;

Work torchWork(MlirOperation op);

/// Why an op is never folded: it is random, writes to something, or names a device.
Reason torchReasonToStay(MlirOperation op);

/// Refuses only the ops on which the lowering may crash.
Reason torchReasonNotToRun(MlirOperation op);

/// An op's `parameter`: the inputs on which torch-mlir's lowering gives what PyTorch does. Every op
/// with a row takes f32, f64 and signed integers.
typedef enum {
  CHECKED = 1 << 0,
  /// Further types. The unsigned one must be that of all the op's numbers.
  TAKES_HALF = 1 << 1,
  TAKES_BOOL = 1 << 2,
  TAKES_UNSIGNED = 1 << 3,
  /// It computes nothing, and so also takes f8 and complex numbers, if it keeps their type.
  MOVES = 1 << 4,
  /// It converts between any of those but complex numbers.
  CONVERTS = 1 << 5,
  /// It moves, but brings its operands to one type first.
  PROMOTES = 1 << 6,
  NO_FLOATS = 1 << 7,
  NO_INTEGERS = 1 << 8,
  NO_F64 = 1 << 9,
  /// The lowering crashes on 8-bit integers.
  NO_BYTES = 1 << 10,
  /// Conditions on the elements of its operands, and then of its results.
  NO_NAN = 1 << 11,
  NO_NEGATIVE_ZERO = 1 << 12,
  FINITE = 1 << 13,
  SMALL_INTEGERS = 1 << 14,
  FINITE_RESULT = 1 << 15,
  /// It adds up its first operand in that operand's type, one term after the other.
  SUMS = 1 << 16,
  /// It compares with operand 1, which the lowering does not round as PyTorch does.
  COMPARES = 1 << 17,
  /// Operand 2 is a factor of operand 1, whose product the lowering rounds.
  HAS_ALPHA = 1 << 18,
  /// The bit for operand 0 of those that mark a scalar as an element, and not as a dimension.
  FIRST_ELEMENT = 1 << 19
} TorchDomain;

/// An op without a row stays: torch-mlir's lowering may be wrong for it, or even crash. The other
/// lowerings add a condition on one op's arguments.
extern const Lowering torchLowering, torchPadLowering, torchRollLowering, torchGeluLowering;

/// The rules of the ops that need no lowering.
Runner runTorchCast, runTorchEmpty, runTorchMetadataAssertion, runTorchCumulativeSum;

/// Whether the types leave it open that an `_assert_tensor_metadata` fails.
bool torchMetadataMayDiffer(MlirOperation op);

#endif // PRERUN_OPS_TORCH_TORCH_H
