#include "capi/bridge/op_names.h"

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"

using namespace mlir;

bool bridgeOpNameHasInherentAttribute(MlirContext context, MlirStringRef op,
                                      MlirStringRef attribute) {
  auto name = RegisteredOperationName::lookup(unwrap(op), unwrap(context));
  return name && llvm::is_contained(name->getAttributeNames(), unwrap(attribute));
}
