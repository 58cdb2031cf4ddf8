// What every Prerun header needs.

#ifndef PRERUN_C_SUPPORT_H
#define PRERUN_C_SUPPORT_H

#include "mlir-c/IR.h"
#include "mlir-c/Support.h"

#define PRERUN_CAPI_EXPORTED __attribute__((visibility("default")))

/// The highest rank of a host tensor. Ops on tensors of a higher rank are left as they are.
#define PRERUN_MAX_RANK 16

#endif // PRERUN_C_SUPPORT_H
