// A few words for an op, for reports and for the names of stored values.

#ifndef PRERUN_OPS_SUMMARY_H
#define PRERUN_OPS_SUMMARY_H

#include "mlir-c/IR.h"

/// For a generic structured op: the ops of its body, as in "mulf, addf", or how it copies, as in
/// "transpose". Null for any other op.
MlirIdentifier summariseBody(MlirOperation op);

/// Its name without the dialect, as in "transpose".
MlirStringRef shortNameOf(MlirOperation op);

#endif // PRERUN_OPS_SUMMARY_H
