#include "capi/bridge/data_layout.h"

#include "mlir/CAPI/IR.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/Interfaces/DataLayoutInterfaces.h"

using namespace mlir;

int64_t bridgeOpGetIndexBitwidth(MlirOperation op) {
  for (Operation *scope = unwrap(op); scope; scope = scope->getParentOp())
    for (NamedAttribute attribute : scope->getRawDictionaryAttrs())
      if (auto spec = dyn_cast<DataLayoutSpecInterface>(attribute.getValue()))
        for (DataLayoutEntryInterface entry : spec.getSpecForType<IndexType>())
          if (auto bits = dyn_cast<IntegerAttr>(entry.getValue()))
            return static_cast<int64_t>(bits.getValue().getLimitedValue(INT64_MAX));
  return IndexType::kInternalStorageBitWidth;
}
