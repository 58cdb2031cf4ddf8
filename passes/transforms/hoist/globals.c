#include "passes/transforms/hoist/globals.h"

#include "capi/bridge/queries.h"
#include "capi/core/attribute_data.h"
#include "passes/plan/copies.h"

static MlirType tensorHolding(MlirType type) {
  return mlirTypeIsAShaped(type) ? type
                                 : mlirRankedTensorTypeGet(0, NULL, type, mlirAttributeGetNull());
}

static MlirValue insertUnary(MlirOperation anchor, const char *name, MlirLocation location,
                             MlirValue operand, MlirType type) {
  return mlirOperationGetResult(
      insertBefore(anchor, createOp(name, location, 1, &operand, type, 0, NULL)), 0);
}

static MlirNamedAttribute referenceTo(MlirOperation global) {
  return namedAttribute(
      "global", mlirFlatSymbolRefAttrGet(mlirOperationGetContext(global), symbolName(global)));
}

MlirOperation insertGlobal(MlirOperation anchor, MlirLocation location, MlirStringRef name,
                           MlirType type, uint8_t initial) {
  const uint64_t element[2] = {initial};
  MlirContext context = mlirTypeGetContext(type);
  MlirNamedAttribute attributes[] = {
      namedAttribute("sym_name", mlirStringAttrGet(context, name)),
      namedAttribute("sym_visibility", mlirStringAttrGet(context, ref("private"))),
      namedAttribute("is_mutable", mlirUnitAttrGet(context)),
      namedAttribute("type", mlirTypeAttrGet(tensorHolding(type))),
      namedAttribute("value", attributeFromData(tensorHolding(type), element, true))};
  return insertBefore(anchor, createOp("ml_program.global", location, 0, NULL, (MlirType){NULL},
                                       COUNT_OF(attributes), attributes));
}

MlirValue insertGlobalLoad(MlirOperation anchor, MlirLocation location, MlirOperation global,
                           MlirType type) {
  MlirNamedAttribute symbol = referenceTo(global);
  MlirOperation load =
      createOp("ml_program.global_load", location, 0, NULL, tensorHolding(type), 1, &symbol);
  MlirValue value = mlirOperationGetResult(insertBefore(anchor, load), 0);
  return mlirTypeIsAShaped(type) ? value
                                 : insertUnary(anchor, "tensor.extract", location, value, type);
}

void insertGlobalStore(MlirOperation anchor, MlirLocation location, MlirOperation global,
                       MlirValue value) {
  MlirType type = mlirValueGetType(value);
  if (!mlirTypeIsAShaped(type))
    value = insertUnary(anchor, "tensor.from_elements", location, value, tensorHolding(type));
  // Bufferization takes a store to write its operand and not to read it, so it gets its own.
  value = insertCopy(anchor, location, value);
  MlirNamedAttribute symbol = referenceTo(global);
  insertBefore(anchor, createOp("ml_program.global_store", location, 1, &value, (MlirType){NULL}, 1,
                                &symbol));
}
