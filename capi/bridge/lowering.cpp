#include "capi/bridge/lowering.h"

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Pass.h"
#include "mlir/Conversion/ComplexToStandard/ComplexToStandard.h"
#include "mlir/Conversion/TosaToArith/TosaToArith.h"
#include "mlir/Conversion/TosaToLinalg/TosaToLinalg.h"
#include "mlir/Conversion/TosaToSCF/TosaToSCF.h"
#include "mlir/Conversion/TosaToTensor/TosaToTensor.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Config/llvm-config.h"

#if LLVM_VERSION_MAJOR >= 22
#include "mlir/Dialect/Affine/Transforms/Passes.h"
#else
#include "mlir/Dialect/Affine/Passes.h"
#endif

using namespace mlir;

void bridgeRegisterLoweringPasses(void) {
  registerPass([] { return createConvertComplexToStandardPass(); });
  registerPass([] { return createTosaToArithPass(); });
  registerPass([] { return createTosaToSCFPass(); });
  registerPass([] { return createTosaToTensorPass(); });
  registerPass([] { return tosa::createTosaToLinalg(); });
  registerPass([] { return tosa::createTosaToLinalgNamed(); });
  tosa::registerTosaInferShapesPass();
  tosa::registerTosaOptionalDecompositionsPass();
  affine::registerAffineExpandIndexOps();
  arith::registerArithExpandOpsPass();
}

void bridgePipelineAddDependentDialects(const char *pipeline, MlirDialectRegistry registry) {
  OpPassManager passes;
  if (succeeded(parsePassPipeline(pipeline, passes, llvm::nulls())))
    passes.getDependentDialects(*unwrap(registry));
}

MlirPassManager bridgePassManagerCreateNesting(MlirContext context) {
  return wrap(new PassManager(unwrap(context), "builtin.module", OpPassManager::Nesting::Implicit));
}
