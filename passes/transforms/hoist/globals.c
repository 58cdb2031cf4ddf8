#include "passes/transforms/hoist/globals.h"

#include "capi/core/attribute_data.h"
#include "passes/ops/literal.h"
#include "passes/plan/copies.h"

MlirOperation insertGlobal(MlirOperation anchor, MlirLocation location, MlirStringRef name,
                           MlirType type, uint8_t initial) {
  const uint64_t element[2] = {initial};
  if (!mlirTypeIsAShaped(type))
    type = rankZeroType(type);
  MlirOperation global = createGlobal(location, name, type, true);
  globalSetValue(global, attributeFromData(type, element, true));
  return insertBefore(anchor, global);
}

MlirValue insertGlobalLoad(MlirOperation anchor, MlirLocation location, MlirOperation global,
                           MlirType type) {
  MlirValue value = emitLoad(anchor, location, global);
  return mlirTypeIsAShaped(type) ? value
                                 : insertCast(anchor, "tensor.extract", location, value, type);
}

void insertGlobalStore(MlirOperation anchor, MlirLocation location, MlirOperation global,
                       MlirValue value) {
  if (!mlirTypeIsAShaped(mlirValueGetType(value)))
    value = insertCast(anchor, "tensor.from_elements", location, value, globalType(global));
  // Bufferization assumes that a store writes its operand and does not read it, so it gets a copy.
  emitStore(anchor, location, global, insertCopy(anchor, location, value));
}
