// A few words for an op whose name does not say what it does.

#ifndef PRERUN_OPS_SUMMARY_H
#define PRERUN_OPS_SUMMARY_H

#include "mlir-c/IR.h"

/// For a generic structured op: the ops of its body, as in "mulf, addf", or how it copies, as in
/// "transpose". Null for any other op.
MlirIdentifier summariseBody(MlirOperation op);

#endif // PRERUN_OPS_SUMMARY_H
