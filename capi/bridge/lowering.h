// Upstream passes that the C API cannot register, and what a pipeline of them needs.

#ifndef PRERUN_BRIDGE_LOWERING_H
#define PRERUN_BRIDGE_LOWERING_H

#include "mlir-c/Pass.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Registers the passes that lower TOSA, quant, complex, affine and arith ops to simpler ones.
void bridgeRegisterLoweringPasses(void);

/// `pipeline` is a list of registered passes.
void bridgePipelineAddDependentDialects(const char *pipeline, MlirDialectRegistry registry);

/// A pass manager on builtin.module that puts a pass on functions where it belongs.
MlirPassManager bridgePassManagerCreateNesting(MlirContext context);

#ifdef __cplusplus
}
#endif

#endif // PRERUN_BRIDGE_LOWERING_H
