#include "capi/bridge/resource.h"

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/IR/BuiltinDialect.h"
#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;

static DialectResourceBlobManager::BlobEntry *findEntry(MlirContext context, MlirStringRef key) {
  auto &interface = DenseResourceElementsHandle::getManagerInterface(unwrap(context));
  return interface.getBlobManager().lookup(unwrap(key));
}

void bridgeResourceSetBytes(MlirContext context, MlirStringRef key, MlirStringRef bytes,
                            size_t alignment, void (*release)(void *), void *userData) {
  findEntry(context, key)
      ->setBlob(UnmanagedAsmResourceBlob::allocateWithAlign(
          {bytes.data, bytes.length}, alignment,
          [=](void *, size_t, size_t) { release(userData); }));
}

bool bridgeResourceKeyExists(MlirContext context, MlirStringRef key) {
  return findEntry(context, key);
}
