#include "capi/bridge/tool.h"

#include "mlir-c/RegisterEverything.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Target/LLVMIR/Dialect/All.h"
#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/BuryPointer.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/SourceMgr.h"

#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <unistd.h>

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

static llvm::cl::Option *findOption(StringRef name) {
  if (name != BRIDGE_TOOL_INPUT)
    return llvm::cl::getRegisteredOptions().lookup(name);
  for (llvm::cl::Option *option : llvm::cl::SubCommand::getTopLevel().PositionalOpts)
    if (option->HelpStr == "<input file>")
      return option;
  return nullptr;
}

// An option that keeps its text elsewhere is of another class.
template <typename Visitor> static void visitTextOption(const char *name, Visitor visit) {
  llvm::cl::Option *option = findOption(name);
  if (auto *own = dynamic_cast<llvm::cl::opt<std::string> *>(option))
    visit(*own);
  else if (auto *external = dynamic_cast<llvm::cl::opt<std::string, true> *>(option))
    visit(*external);
}

const char *bridgeToolGetOption(const char *name) {
  const char *text = "";
  visitTextOption(name, [&](auto &option) { text = option.getValue().c_str(); });
  return text;
}

bool bridgeToolHasOption(const char *name) {
  llvm::cl::Option *option = findOption(name);
  return option && option->getNumOccurrences() > 0;
}

void bridgeToolWatchOption(const char *name, void (*onChange)(void)) {
  visitTextOption(name, [=](auto &option) {
    option.setCallback([=, earlier = option.Callback](const std::string &text) {
      if (earlier)
        earlier(text);
      onChange();
    });
  });
}

void bridgeToolRemoveOnSignal(const char *path) { llvm::sys::RemoveFileOnSignal(path); }

/// Whether the command line has only passes, and flags that runPipeline follows.
static bool isPlainCommandLine() {
  static const StringRef followed[] = {"",
                                       "allow-unregistered-dialect",
                                       "emit-bytecode",
                                       "mlir-disable-threading",
                                       "mlir-print-debuginfo",
                                       "mlir-print-op-generic",
                                       "o",
                                       "pass-pipeline",
                                       "verify-each"};
  return llvm::all_of(llvm::cl::getRegisteredOptions(), [](auto &entry) {
    return !entry.second->getNumOccurrences() || llvm::is_contained(followed, entry.second->ArgStr);
  });
}

/// What MlirOptMain does for a plain command line. That function also searches all of the input for
/// expected diagnostics, verifies the module again to print it, and frees it op by op.
static LogicalResult runPipeline(std::unique_ptr<llvm::MemoryBuffer> input,
                                 DialectRegistry &registry, const MlirOptMainConfig &config,
                                 BridgeToolFiles files, int descriptor) {
  auto *context = new MLIRContext(registry);
  llvm::BuryPointer(context);
  context->allowUnregisteredDialects(config.shouldAllowUnregisteredDialects());
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(input->getMemBufferRef()), {});
  SourceMgrDiagnosticHandler handler(sources, context);
  FallbackAsmResourceMap resources;
  auto *external = reinterpret_cast<BridgeExternalResources *>(&resources);
  MlirModule module = files.read(
      wrap(context), wrap(input->getBuffer()), input->getBufferIdentifier().str().c_str(),
      input->getBufferKind() == llvm::MemoryBuffer::MemoryBuffer_MMap, external);
  llvm::BuryPointer(std::move(input));
  if (mlirModuleIsNull(module))
    return failure();
  llvm::BuryPointer(module.ptr);
  PassManager passes(context, ModuleOp::getOperationName(), PassManager::Nesting::Implicit);
  passes.enableVerifier(config.shouldVerifyPasses());
  if (failed(config.setupPassPipeline(passes)) || failed(passes.run(unwrap(module))))
    return failure();
  OpPrintingFlags flags;
  if (config.shouldVerifyPasses())
    flags.assumeVerified();
  bool isText = !config.shouldEmitBytecode();
  int error = files.write(module, wrap(isText ? &flags : nullptr), external, descriptor);
  if (!error && isText && write(descriptor, "\n", 1) < 0)
    error = errno;
  return unwrap(files.close(error, /*isEmpty=*/false));
}

static LogicalResult runOpt(int argc, char **argv, const char *toolName, DialectRegistry &registry,
                            BridgeToolFiles files) {
  auto [inputPath, outputPath] = registerAndParseCLIOptions(argc, argv, toolName, registry);
  MlirOptMainConfig config = MlirOptMainConfig::createFromCLOptions();
  if (config.shouldShowDialects() || config.shouldListPasses())
    return MlirOptMain(argc, argv, inputPath, "-", registry);
  llvm::InitLLVM handlers(argc, argv);
  if (inputPath == "-" && llvm::sys::Process::StandardInIsUserInput())
    llvm::errs() << "(reading the module from standard input; Ctrl-D ends it)\n";
  std::string message;
  std::unique_ptr<llvm::MemoryBuffer> input = openInputFile(inputPath, &message);
  if (!input) {
    llvm::errs() << message << "\n";
    return failure();
  }
  int descriptor = files.open(outputPath.c_str(), argv + 1, static_cast<size_t>(argc - 1));
  if (descriptor < 0)
    return failure();
  if (isPlainCommandLine())
    return runPipeline(std::move(input), registry, config, files, descriptor);
  llvm::raw_fd_ostream stream(descriptor, /*shouldClose=*/false);
  uint64_t start = stream.tell();
  bool hasRun = succeeded(MlirOptMain(stream, std::move(input), registry, config));
  stream.flush();
  int error = stream.error().value();
  stream.clear_error();
  return hasRun ? unwrap(files.close(error, stream.tell() == start)) : failure();
}

int bridgeOptMain(int argc, char **argv, const char *toolName, BridgeToolFiles files) {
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
  // Here, and not by the parser, since a response file that is a pipe can be read only once.
  llvm::BumpPtrAllocator allocator;
  SmallVector<const char *> arguments(argv, argv + argc);
  if (llvm::Error error = llvm::cl::ExpansionContext(allocator, llvm::cl::TokenizeGNUCommandLine)
                              .expandResponseFiles(arguments)) {
    llvm::errs() << toString(std::move(error)) << "\n";
    return EXIT_FAILURE;
  }
  return asMainReturnCode(runOpt(static_cast<int>(arguments.size()),
                                 const_cast<char **>(arguments.data()), toolName, registry, files));
}
