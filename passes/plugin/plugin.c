// The pass table, and the three ways in: as a plugin, as prerun-opt and as a library.

#include "capi/bridge/lowering.h"
#include "capi/bridge/pass.h"
#include "capi/bridge/tool.h"
#include "passes/fold/export_path.h"
#include "passes/gpu/copy_attributes.h"
#include "passes/lower_ts/lower_ts.h"
#include "passes/prerun.h"
#include "prerun-c/Passes.h"
#include "prerun-c/TsDialect.h"

#include <stddef.h>

static const BridgePass *const passes[] = {
    &prerunPass, &constPropagatePass, &foldPass, &copyAttributesToGpuPass, &lowerTsPass, NULL,
};

void prerunRegisterPasses(void) {
  bridgeRegisterLoweringPasses();
  for (const BridgePass *const *pass = passes; *pass; ++pass)
    bridgePassRegister(*pass);
}

static void registerPassesInTool(void) {
  allowOneExportPerPath();
  prerunRegisterPasses();
}

static void registerDialects(MlirDialectRegistry registry) {
  mlirDialectHandleInsertDialect(mlirGetDialectHandle__ts__(), registry);
}

const BridgePlugin bridgePlugin = {"Prerun", PRERUN_VERSION, registerPassesInTool,
                                   registerDialects};

int prerunOptMain(int argc, char **argv) {
  return bridgeOptMain(argc, argv, "mlir-opt with Prerun built in\n");
}
