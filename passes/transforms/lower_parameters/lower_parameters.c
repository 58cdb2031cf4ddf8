#include "passes/transforms/lower_parameters/lower_parameters.h"

#include "capi/bridge/data_layout.h"
#include "capi/core/data_type.h"
#include "capi/core/functions.h"
#include "capi/parameters/store.h"
#include "mlir-c/Dialect/Arith.h"
#include "mlir-c/Dialect/LLVM.h"
#include "mlir-c/Dialect/MemRef.h"
#include "mlir-c/Dialect/Tensor.h"
#include "passes/analysis/symbol_uses.h"
#include "passes/ops/literal.h"
#include "passes/ops/roles.h"
#include "passes/plan/copies.h"
#include "passes/transforms/lower_parameters/weight_table.h"

/// A load or a store of an extern global.
typedef struct {
  MlirOperation op, global, function;
} GlobalAccess;

typedef struct {
  Session *session;
  BridgeSymbolCache *symbols;
  /// stb_ds arrays. Stock passes cannot lower the loads in `inlineLoads` either, whose globals hold
  /// their own values.
  GlobalAccess *accesses, *inlineLoads;
  MlirOperation *globals;
  /// An stb_ds map by module.
  struct {
    MlirOperation key;
    WeightTable value;
  } *tables;
} ParameterLowering;

static Status cannotLower(MlirOperation op, MlirOperation global, const char *reason) {
  return errorAt(mlirOperationGetLocation(op), "parameter '%.*s' cannot be read from a file: %s",
                 REF_ARGS(globalKey(global)), reason);
}

static Status checkAccess(const GlobalAccess *access) {
  MlirOperation op = access->op, global = access->global;
  MlirOperation module = mlirOperationGetParentOperation(access->function);
  MlirType type = globalType(global);
  if (!opIsFunctionLike(access->function) || !opIsModule(module))
    return cannotLower(op, global, "its use is not directly in a function of a builtin.module");
  if (bridgeOpGetIndexBitwidth(op) != 64)
    return cannotLower(op, global, "the runtime needs an index of 64 bits");
  if (mlirTypeIsAShaped(type) && !mlirTypeIsATensor(type))
    return cannotLower(op, global, "it is neither a tensor nor a scalar");
  if (mlirTypeIsARankedTensor(type) && !mlirAttributeIsNull(mlirRankedTensorTypeGetEncoding(type)))
    return cannotLower(op, global, "its type has an encoding");
  if (!globalIsMutable(global))
    return STATUS_OK;
  if (!typeHasStaticShape(type) || !mlirTypeEqual(storedTypeOf(type), elementTypeOf(type)))
    return cannotLower(op, global, "it is mutable, and has a dynamic or quantised type");
  if (!mlirOperationEqual(module, mlirOperationGetParentOperation(global)))
    return cannotLower(op, global, "it is mutable, and belongs to another module");
  return STATUS_OK;
}

static Status addToTable(ParameterLowering *lowering, const GlobalAccess *access) {
  MlirOperation module = mlirOperationGetParentOperation(access->function), global = access->global;
  if (hmgeti(lowering->tables, module) < 0)
    hmput(lowering->tables, module, (WeightTable){.module = module});
  WeightTable *table = &hmgetp(lowering->tables, module)->value;
  if (hmgeti(table->weights, global) >= 0)
    return STATUS_OK;
  PrerunParameterStore store = lowering->session->parameters;
  MlirLocation location = mlirOperationGetLocation(global);
  const PrerunTensor *layout = storeLayout(store, globalKey(global), location);
  if (!layout)
    return STATUS_ERROR;
  TableWeight weight = {global, storeStoredName(store, globalKey(global)).data, *layout};
  Element element = elementOf(globalType(global));
  if (element.kind == ELEMENT_FLOAT && element.storage != weight.tensor.dataType)
    return cannotLower(global, global,
                       "it is stored in another float type, and the runtime does not convert. "
                       "Convert the checkpoint once, with the options parameters= and export=");
  hmputs(table->weights, weight);
  return STATUS_OK;
}

typedef struct {
  BridgeSymbolCache *symbols;
  MlirOperation user, found;
} ExternSearch;

static void noteIfExtern(MlirAttribute reference, void *userData) {
  ExternSearch *search = userData;
  MlirOperation symbol = bridgeSymbolCacheLookup(search->symbols, search->user, reference);
  if (opIsExternGlobal(symbol))
    search->found = symbol;
}

static Status visitOp(ParameterLowering *lowering, MlirOperation op) {
  if (opIsExternGlobal(op))
    arrput(lowering->globals, op);
  MlirOperation global = accessedGlobal(op, lowering->symbols);
  if (opIsExternGlobal(global)) {
    if (!*lowering->session->options.parameters)
      return cannotLower(op, global, "prerun-lower-parameters needs parameters=");
    GlobalAccess access = {op, global, isolatedOpAround(op)};
    arrput(lowering->accesses, access);
    TRY(checkAccess(&access));
    return addToTable(lowering, &access);
  }
  if (opIsGlobal(global) && opIsImmutableLoad(op) && !mlirAttributeIsNull(globalValue(global)) &&
      mlirAttributeIsAElements(globalValue(global)) && valueIsTensor(mlirOperationGetResult(op, 0)))
    arrput(lowering->inlineLoads, ((GlobalAccess){.op = op, .global = global}));
  ExternSearch search = {.symbols = lowering->symbols, .user = op};
  bridgeOpWalkSymbolReferences(op, noteIfExtern, &search);
  return mlirOperationIsNull(search.found)
             ? STATUS_OK
             : cannotLower(op, search.found, "this op is not a plain load or store of it");
}

static MlirValue insertRead(MlirOperation load, MlirValue memref, bool isMutable) {
  MlirLocation location = mlirOperationGetLocation(load);
  MlirType type = resultType(load, 0), own = mlirValueGetType(memref);
  if (!mlirTypeIsAShaped(type))
    return insertCasts(load, location,
                       emitBefore(load, "memref.load", 1, &memref, elementTypeOf(own), NULL), type);
  const int64_t *shape;
  int rank = (int)bridgeTypeGetShape(own, &shape);
  // It is not `writable`, so bufferization copies it before a write.
  MlirNamedAttribute restricted =
      namedAttribute("restrict", mlirUnitAttrGet(mlirOperationGetContext(load)));
  MlirValue tensor = emitBefore(load, "bufferization.to_tensor", 1, &memref,
                                literalType(own, rank, shape), &restricted);
  // A tensor is a value, which a later store must not change.
  return isMutable ? insertCopy(load, location, tensor) : insertCasts(load, location, tensor, type);
}

static void insertWrite(MlirOperation store, MlirValue memref) {
  MlirValue operands[] = {mlirOperationGetOperand(store, 0), memref};
  MlirNamedAttribute writable =
      namedAttribute("writable", mlirUnitAttrGet(mlirOperationGetContext(store)));
  if (valueIsTensor(operands[0]))
    emitBefore(store, "bufferization.materialize_in_destination", 2, operands, (MlirType){NULL},
               &writable);
  else
    emitBefore(store, "memref.store", 2, operands, (MlirType){NULL}, NULL);
}

static void replaceLoad(MlirOperation load, MlirValue value) {
  mlirValueReplaceAllUsesOfWith(mlirOperationGetResult(load, 0), value);
  mlirOperationDestroy(load);
}

static void rewrite(ParameterLowering *lowering) {
  MlirValue *readOnly = NULL;
  for (ptrdiff_t i = 0; i < arrlen(lowering->accesses); ++i)
    if (!globalIsMutable(lowering->accesses[i].global))
      arrput(readOnly, mlirOperationGetResult(lowering->accesses[i].op, 0));
  for (ptrdiff_t i = 0; i < arrlen(lowering->inlineLoads); ++i)
    arrput(readOnly, mlirOperationGetResult(lowering->inlineLoads[i].op, 0));
  copyWhereValuesEscape(lowering->session->module, readOnly, READ_ONLY_CONSTANTS);
  arrfree(readOnly);

  for (ptrdiff_t i = 0; i < hmlen(lowering->tables); ++i)
    weightTableDefine(&lowering->tables[i].value, lowering->session->options.parameters);
  for (ptrdiff_t i = 0; i < arrlen(lowering->accesses); ++i) {
    GlobalAccess access = lowering->accesses[i];
    MlirOperation module = mlirOperationGetParentOperation(access.function);
    MlirValue memref = weightTableInsertView(&hmgetp(lowering->tables, module)->value,
                                             access.function, access.op, access.global);
    if (mlirOperationGetNumResults(access.op)) {
      replaceLoad(access.op, insertRead(access.op, memref, globalIsMutable(access.global)));
    } else {
      insertWrite(access.op, memref);
      mlirOperationDestroy(access.op);
    }
  }
  for (ptrdiff_t i = 0; i < arrlen(lowering->inlineLoads); ++i) {
    MlirOperation load = lowering->inlineLoads[i].op;
    replaceLoad(load, insertLiteral(load, mlirOperationGetLocation(load),
                                    globalValue(lowering->inlineLoads[i].global),
                                    resultType(load, 0), false));
  }
  for (ptrdiff_t i = 0; i < arrlen(lowering->globals); ++i)
    mlirOperationDestroy(lowering->globals[i]);
}

Status lowerParameters(Session *session) {
  ParameterLowering lowering = {.session = session, .symbols = bridgeSymbolCacheCreate()};
  Status status = STATUS_OK;
  FOR_EACH_NESTED_OP_SKIPPING (op, session->module, failed(status))
    status = isOk(status) ? visitOp(&lowering, op) : status;
  bridgeSymbolCacheDestroy(lowering.symbols);
  if (isOk(status))
    rewrite(&lowering);
  for (ptrdiff_t i = 0; i < hmlen(lowering.tables); ++i)
    weightTableDestroy(&lowering.tables[i].value);
  hmfree(lowering.tables);
  arrfree(lowering.accesses);
  arrfree(lowering.inlineLoads);
  arrfree(lowering.globals);
  return status;
}

void addLowerParametersDialects(MlirDialectRegistry registry) {
  copiesAddDependentDialects(registry);
  const MlirDialectHandle dialects[] = {
      mlirGetDialectHandle__arith__(), mlirGetDialectHandle__llvm__(),
      mlirGetDialectHandle__memref__(), mlirGetDialectHandle__tensor__()};
  for (size_t i = 0; i < COUNT_OF(dialects); ++i)
    mlirDialectHandleInsertDialect(dialects[i], registry);
}
