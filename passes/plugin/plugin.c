// The pass table, and the three ways in: as a plugin, as prerun-opt and as a library.

#include "capi/bridge/pass.h"
#include "capi/bridge/tool.h"
#include "passes/gpu/copy_attributes.h"
#include "prerun-c/Passes.h"

#include <stddef.h>

static const BridgePass *const passes[] = {
    &copyAttributesToGpuPass,
    NULL,
};

void prerunRegisterPasses(void) {
  for (const BridgePass *const *pass = passes; *pass; ++pass)
    bridgePassRegister(*pass);
}

static void registerDialects(MlirDialectRegistry registry) { (void)registry; }

const BridgePlugin bridgePlugin = {"Prerun", PRERUN_VERSION, prerunRegisterPasses,
                                   registerDialects};

int prerunOptMain(int argc, char **argv) {
  return bridgeOptMain(argc, argv, "mlir-opt with Prerun built in\n");
}
