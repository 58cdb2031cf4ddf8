#include "capi/bridge/data_layout.h"

#include "mlir/CAPI/IR.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/Interfaces/DataLayoutInterfaces.h"

using namespace mlir;

unsigned bridgeOpGetIndexWidth(MlirOperation op) {
  Type index = IndexType::get(unwrap(op)->getContext());
  return static_cast<unsigned>(DataLayout::closest(unwrap(op)).getTypeSizeInBits(index));
}
