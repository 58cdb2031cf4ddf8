#include "capi/bridge/tool.h"

#include "mlir-c/RegisterEverything.h"
#include "mlir/CAPI/IR.h"
#include "mlir/Target/LLVMIR/Dialect/All.h"
#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/CommandLine.h"

#include <cstdio>
#include <cstdlib>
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
    option->second->addOccurrence(0, option->second->ArgStr, self.dli_fname);
}

// The plugin API's version stays the same while MLIR's classes change. This exits, since mlir-opt
// gives no reason when it refuses a plugin, and goes on without it.
static void requireOwnMajorVersion() {
  // By name: a direct call would reach the LLVM that came with this library, not the tool's.
  auto getVersion = reinterpret_cast<void (*)(unsigned *, unsigned *, unsigned *)>(
      dlsym(RTLD_DEFAULT, "LLVMGetVersion"));
  unsigned major = LLVM_VERSION_MAJOR;
  if (getVersion)
    getVersion(&major, nullptr, nullptr);
  if (major == LLVM_VERSION_MAJOR)
    return;
  std::fprintf(stderr,
               "error: this %s was built for MLIR %d, but the tool that loads it has MLIR %u\n",
               bridgePlugin.name, LLVM_VERSION_MAJOR, major);
  std::_Exit(EXIT_FAILURE);
}

extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  requireOwnMajorVersion();
  return {MLIR_PLUGIN_API_VERSION, bridgePlugin.name, bridgePlugin.version, registerFromPassPlugin};
}

extern "C" DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  requireOwnMajorVersion();
  return {MLIR_PLUGIN_API_VERSION, bridgePlugin.name, bridgePlugin.version, registerEverything};
}

const char *bridgeToolGetInputPath(void) {
  for (llvm::cl::Option *option : llvm::cl::SubCommand::getTopLevel().PositionalOpts)
    if (option->HelpStr == "<input file>" && option->getNumOccurrencesFlag() == llvm::cl::Optional)
      return static_cast<llvm::cl::opt<std::string> *>(option)->c_str();
  return "";
}

int bridgeOptMain(int argc, char **argv, const char *toolName) {
  DialectRegistry registry;
  // Through the C API, which adds the extensions too: MLIR 21's C++ for it takes minutes to
  // compile.
  mlirRegisterAllPasses();
  mlirRegisterAllDialects(wrap(&registry));
  registerAllGPUToLLVMIRTranslations(registry);
  registerEverything(&registry);
  llvm::cl::AddExtraVersionPrinter([](llvm::raw_ostream &out) {
    out << bridgePlugin.name << " version " << bridgePlugin.version << "\n";
  });
  return asMainReturnCode(MlirOptMain(argc, argv, toolName, registry));
}
