#include "capi/bridge/tool.h"

#include "mlir/CAPI/IR.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Target/LLVMIR/Dialect/All.h"
#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/CommandLine.h"

#include <dlfcn.h>

using namespace mlir;

static void registerEverything(DialectRegistry *registry) {
  bridgePlugin.registerPasses();
  bridgePlugin.registerDialects(wrap(registry));
}

// A pass plugin is not handed the dialect registry, so it loads itself again as a dialect plugin.
static void registerFromPassPlugin() {
  bridgePlugin.registerPasses();
  Dl_info self;
  auto &options = llvm::cl::getRegisteredOptions();
  auto option = options.find("load-dialect-plugin");
  if (option != options.end() && dladdr(reinterpret_cast<void *>(&registerEverything), &self))
    option->second->addOccurrence(0, option->first, self.dli_fname);
}

extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, bridgePlugin.name, bridgePlugin.version, registerFromPassPlugin};
}

extern "C" DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, bridgePlugin.name, bridgePlugin.version, registerEverything};
}

int bridgeOptMain(int argc, char **argv, const char *toolName) {
  DialectRegistry registry;
  registerAllPasses();
  registerAllDialects(registry);
  registerAllExtensions(registry);
  registerAllGPUToLLVMIRTranslations(registry);
  registerEverything(&registry);
  return asMainReturnCode(MlirOptMain(argc, argv, toolName, registry));
}
