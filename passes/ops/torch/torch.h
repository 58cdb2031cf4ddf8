// What the rows of the torch dialect share.

#ifndef PRERUN_OPS_TORCH_TORCH_H
#define PRERUN_OPS_TORCH_TORCH_H

#include "passes/ops/interpreter/conversion.h"
#include "passes/ops/torch/types.h"

extern const ModelDialect torchModel;

/// Why an op is never folded: it is random, writes to something, or names a device.
Reason torchReasonToStay(MlirOperation op);

/// The rules of the ops that need no lowering.
Runner runTorchCast, runTorchMetadataAssertion;

#endif // PRERUN_OPS_TORCH_TORCH_H
