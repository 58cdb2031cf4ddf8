#include "capi/bridge/module_io.h"

#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/CAPI/Utils.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;

static FallbackAsmResourceMap *unwrap(BridgeExternalResources *external) {
  return reinterpret_cast<FallbackAsmResourceMap *>(external);
}

MlirModule bridgeModuleParse(MlirContext context, MlirStringRef source, const char *name,
                             void (*release)(void *), void *owner,
                             BridgeExternalResources *external) {
  // Each blob of bytecode keeps a reference to this.
  std::shared_ptr<llvm::SourceMgr> sources(new llvm::SourceMgr, [=](llvm::SourceMgr *unused) {
    delete unused;
    release(owner);
  });
  sources->AddNewSourceBuffer(
      llvm::MemoryBuffer::getMemBuffer(unwrap(source), name, /*RequiresNullTerminator=*/false), {});
  // With threads, each new type and attribute would take a lock.
  bool hasThreads = unwrap(context)->isMultithreadingEnabled();
  unwrap(context)->disableMultithreading();
  ParserConfig config(unwrap(context), /*verifyAfterParse=*/false, unwrap(external));
  // parseSourceFile<ModuleOp> would verify a module that it adds.
  Block block;
  LocationAttr location;
  ModuleOp module;
  if (succeeded(parseSourceFile(sources, &block, config, &location))) {
    if (llvm::hasSingleElement(block))
      module = dyn_cast<ModuleOp>(block.front());
    if (module) {
      module->remove();
    } else {
      module = ModuleOp::create(location);
      module.getBody()->getOperations().splice(module.end(), block.getOperations());
    }
  }
  unwrap(context)->enableMultithreading(hasThreads);
  return wrap(module);
}

namespace {

class SinkStream : public mlir::detail::CallbackOstream {
public:
  explicit SinkStream(BridgeSink sink) : CallbackOstream(sink.write, sink.userData), sink(sink) {}
  void reserveExtraSpace(uint64_t size) override { sink.reserve(size, sink.userData); }

private:
  BridgeSink sink;
};

} // namespace

MlirLogicalResult bridgeModuleWriteBytecode(MlirModule module, BridgeExternalResources *external,
                                            BridgeSink sink) {
  BytecodeWriterConfig config;
  if (external)
    config.attachFallbackResourcePrinter(*unwrap(external));
  SinkStream stream(sink);
  return wrap(writeBytecodeToFile(unwrap(module), stream, config));
}

void bridgeModulePrintWithoutBlobs(MlirModule module, MlirOpPrintingFlags flags,
                                   BridgeExternalResources *external, MlirStringCallback onText,
                                   BridgeBlobCallback onBlob, void *userData) {
  OpPrintingFlags ownFlags = *unwrap(flags);
  bool printsSection = external && !unwrap(external)->getPrinters().empty();
  if (!printsSection)
    ownFlags.elideLargeResourceString(0);
  AsmState state(unwrap(module), ownFlags, /*locationMap=*/nullptr, unwrap(external));
  mlir::detail::CallbackOstream stream(onText, userData);
  stream.SetBuffered();
  unwrap(module)->print(stream, state);
  stream.flush();
  if (printsSection)
    return;
  for (const AsmDialectResourceHandle &handle :
       state.getDialectResources()[unwrap(module)->getDialect()]) {
    auto resource = cast<DenseResourceElementsHandle>(handle);
    if (const AsmResourceBlob *blob = resource.getBlob())
      onBlob(wrap(resource.getKey()), {blob->getData().data(), blob->getData().size()},
             blob->getDataAlignment(), userData);
  }
}
