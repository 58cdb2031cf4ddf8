// Upstream passes that the C API cannot register, and what a pipeline of them needs.

#ifndef PRERUN_BRIDGE_LOWERING_H
#define PRERUN_BRIDGE_LOWERING_H

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Registers the passes that lower TOSA, quant, complex, affine and arith ops to simpler ones.
void bridgeRegisterLoweringPasses(void);

/// `pipeline` is a list of registered passes.
void bridgePipelineAddDependentDialects(const char *pipeline, MlirDialectRegistry registry);

#ifdef __cplusplus
}
#endif

#endif // PRERUN_BRIDGE_LOWERING_H
