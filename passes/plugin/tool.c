// The two ways in that are a whole process: as mlir-opt's plugin, and as prerun-opt.

#include "capi/bridge/tool.h"
#include "passes/fold/export_path.h"
#include "prerun-c/Passes.h"
#include "prerun-c/TsDialect.h"

static void registerPasses(void) {
  guardToolFiles(bridgeToolGetInputPath);
  prerunRegisterPasses();
}

static void registerDialects(MlirDialectRegistry registry) {
  mlirDialectHandleInsertDialect(mlirGetDialectHandle__ts__(), registry);
}

const BridgePlugin bridgePlugin = {"Prerun", PRERUN_VERSION, registerPasses, registerDialects};

int prerunOptMain(int argc, char **argv) {
  return bridgeOptMain(argc, argv, "mlir-opt with Prerun built in\n");
}
