#include "passes/hoist/globals.h"

#include "capi/bridge/queries.h"
#include "capi/core/attribute_data.h"
#include "passes/analysis/roles.h"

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

static MlirValue insertCopy(MlirOperation anchor, MlirLocation location, MlirValue value) {
  static const int32_t onlyCopy[] = {0, 1, 0};
  MlirNamedAttribute segments =
      namedAttribute("operandSegmentSizes", mlirDenseI32ArrayGet(mlirLocationGetContext(location),
                                                                 COUNT_OF(onlyCopy), onlyCopy));
  MlirOperation copy = createOp("bufferization.alloc_tensor", location, 1, &value,
                                mlirValueGetType(value), 1, &segments);
  return mlirOperationGetResult(insertBefore(anchor, copy), 0);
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

typedef struct {
  /// The values that may be a global's memory, and those of them whose uses are yet to be seen.
  struct {
    MlirValue key;
  } *aliases;
  MlirValue *pending;
} Escapes;

static void addAlias(Escapes *escapes, MlirValue value) {
  if (!mlirTypeIsATensor(mlirValueGetType(value)) || hmgeti(escapes->aliases, value) >= 0)
    return;
  hmputs(escapes->aliases, (typeof(*escapes->aliases)){value});
  arrput(escapes->pending, value);
}

static void addArguments(Escapes *escapes, MlirBlock block) {
  for (intptr_t i = 0; !mlirBlockIsNull(block) && i < mlirBlockGetNumArguments(block); ++i)
    addAlias(escapes, mlirBlockGetArgument(block, i));
}

/// Bufferization never writes into a load, so what an op computes lies elsewhere.
static bool givesOtherMemory(MlirOperation op) {
  MlirStringRef name = opName(op);
  if (opIsView(op) || opIs(op, "arith.select") || opIs(op, "tensor.bitcast"))
    return false;
  return refStartsWith(name, "linalg.") || refStartsWith(name, "tensor.") ||
         refStartsWith(name, "arith.") || refStartsWith(name, "math.") ||
         opIs(op, "bufferization.alloc_tensor") ||
         (isTosaOp(op) && !mlirOperationGetNumRegions(op) && !bridgeOpIsTerminator(op));
}

static void addAliasesThrough(Escapes *escapes, MlirOperation op) {
  for (intptr_t i = 0; i < mlirOperationGetNumSuccessors(op); ++i)
    addArguments(escapes, mlirOperationGetSuccessor(op, i));
  if (mlirOperationGetNumSuccessors(op) || givesOtherMemory(op))
    return;
  if (bridgeOpIsTerminator(op))
    op = mlirOperationGetParentOperation(op);
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); ++i)
    addAlias(escapes, mlirOperationGetResult(op, i));
  for (intptr_t i = 0; i < mlirOperationGetNumRegions(op); ++i)
    addArguments(escapes, opBlock(op, i));
}

void copyWhereLoadsEscape(MlirValue *loaded) {
  Escapes escapes = {0};
  MlirOpOperand *exits = NULL;
  for (ptrdiff_t i = 0; i < arrlen(loaded); ++i)
    addAlias(&escapes, loaded[i]);
  while (arrlen(escapes.pending)) {
    MlirValue alias = arrpop(escapes.pending);
    FOR_EACH_USE (use, alias) {
      MlirOperation user = mlirOpOperandGetOwner(use);
      if (opIs(user, "func.return") || opIs(user, "ml_program.global_store"))
        arrput(exits, use);
      else
        addAliasesThrough(&escapes, user);
    }
  }
  for (ptrdiff_t i = 0; i < arrlen(exits); ++i) {
    MlirOperation user = mlirOpOperandGetOwner(exits[i]);
    MlirValue value = mlirOpOperandGetValue(exits[i]);
    if (mlirTypeIsARankedTensor(mlirValueGetType(value)))
      mlirOperationSetOperand(user, mlirOpOperandGetOperandNumber(exits[i]),
                              insertCopy(user, mlirOperationGetLocation(user), value));
  }
  arrfree(exits);
  arrfree(escapes.pending);
  hmfree(escapes.aliases);
}
