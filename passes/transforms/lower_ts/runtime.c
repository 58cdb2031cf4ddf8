#include "passes/transforms/lower_ts/runtime.h"

#include "capi/bridge/queries.h"
#include "capi/core/functions.h"
#include "passes/ops/func/function.h"

#include "mlir-c/Dialect/LLVM.h"

MlirType shapeVectorType(MlirContext context) {
  const int64_t lanes = RANK_LANE + 1;
  return mlirVectorTypeGet(1, &lanes, mlirIntegerTypeGet(context, 64));
}

MlirAttribute shapeVector(const PartialShape *shape, MlirContext context) {
  int64_t lanes[RANK_LANE + 1];
  for (int lane = 0; lane < RANK_LANE; ++lane)
    lanes[lane] = lane < shape->rank       ? shape->extents[shape->rank - 1 - lane]
                  : shape->rank == UNKNOWN ? UNKNOWN
                                           : 1;
  lanes[RANK_LANE] = shape->rank;
  return mlirDenseElementsAttrInt64Get(shapeVectorType(context), RANK_LANE + 1, lanes);
}

struct Runtime {
  MlirOperation symbolTable;
  /// Begins the name of no symbol that was there before.
  char *prefix;
  /// stb_ds arrays.
  const PrerunOpDescriptor **ops;
  MlirType *unrankedTypes;
  size_t numSites;
};

static bool prefixIsTaken(MlirOperation symbolTable, const char *prefix) {
  FOR_EACH_OP (op, opBlock(symbolTable, 0))
    if (refStartsWith(symbolName(op), prefix))
      return true;
  return false;
}

Runtime *runtimeCreate(MlirOperation symbolTable) {
  Runtime *runtime = allocate(1, sizeof *runtime);
  runtime->symbolTable = symbolTable;
  runtime->prefix = formatText("__ts_");
  for (int attempt = 1; prefixIsTaken(symbolTable, runtime->prefix); ++attempt) {
    free(runtime->prefix);
    runtime->prefix = formatText("__ts%d_", attempt);
  }
  return runtime;
}

/// Before the terminator, if the table has one.
static void append(MlirOperation symbolTable, MlirOperation symbol) {
  MlirBlock block = opBlock(symbolTable, 0);
  mlirBlockInsertOwnedOperationBefore(block, mlirBlockGetTerminator(block), symbol);
}

static void noteUse(MlirAttribute reference, void *userData) {
  MlirAttribute **wanted = userData;
  arrput(*wanted, reference);
}

static MlirOperation findSymbol(MlirOperation symbolTable, MlirStringRef name) {
  FOR_EACH_OP (op, opBlock(symbolTable, 0))
    if (mlirStringRefEqual(symbolName(op), name))
      return op;
  return (MlirOperation){NULL};
}

/// Moves the symbols in `wanted` over, with all that they refer to.
static Status moveSymbols(MlirOperation from, MlirOperation to, MlirAttribute **wanted) {
  for (size_t i = 0; i < arrlenu(*wanted); ++i) {
    MlirStringRef name = mlirFlatSymbolRefAttrGetValue((*wanted)[i]);
    MlirOperation symbol = findSymbol(from, name);
    if (mlirOperationIsNull(symbol))
      continue;
    MlirOperation present = !opIsFuncFunction(symbol) && opIsFunctionLike(symbol)
                                ? findSymbol(to, name)
                                : (MlirOperation){NULL};
    if (!mlirOperationIsNull(present)) {
      if (mlirAttributeEqual(opAttribute(present, "function_type"),
                             opAttribute(symbol, "function_type")))
        continue;
      return errorAt(mlirOperationGetLocation(present),
                     "ts-lower needs the C library's %.*s, but this symbol has its name",
                     REF_ARGS(name));
    }
    MlirOperation *ops = collectOps(symbol, NULL);
    for (size_t j = 0; j < arrlenu(ops); ++j)
      bridgeOpWalkSymbolReferences(ops[j], noteUse, wanted);
    arrfree(ops);
    mlirOperationRemoveFromParent(symbol);
    append(to, symbol);
  }
  return STATUS_OK;
}

static MlirAttribute reference(const Runtime *runtime, const char *name, size_t number) {
  char *text = number == SIZE_MAX ? formatText("%s%s", runtime->prefix, name)
                                  : formatText("%s%s_%zu", runtime->prefix, name, number);
  MlirAttribute symbol =
      mlirFlatSymbolRefAttrGet(mlirOperationGetContext(runtime->symbolTable), ref(text));
  free(text);
  return symbol;
}

Status runtimeFinish(Runtime *runtime) {
  MlirAttribute *wanted = NULL;
  for (size_t i = 0; i < arrlenu(runtime->ops); ++i)
    arrput(wanted, reference(runtime, runtimeFunctionName(runtime->ops[i]), SIZE_MAX));
  for (size_t i = 0; i < arrlenu(runtime->unrankedTypes); ++i)
    arrput(wanted, reference(runtime, "shape_of", i));
  MlirOperation module = parseRuntime(mlirOperationGetContext(runtime->symbolTable),
                                      runtime->prefix, runtime->ops, runtime->unrankedTypes);
  Status status = mlirOperationIsNull(module) ? STATUS_ERROR : STATUS_OK;
  if (isOk(status)) {
    status = moveSymbols(module, runtime->symbolTable, &wanted);
    mlirOperationDestroy(module);
  }
  arrfree(wanted);
  arrfree(runtime->ops);
  arrfree(runtime->unrankedTypes);
  free(runtime->prefix);
  free(runtime);
  return status;
}

/// The address of a message that says where `op` is, and why it failed.
static MlirValue addressOfMessage(Runtime *runtime, MlirOperation op, const char *failure) {
  MlirContext context = mlirOperationGetContext(op);
  MlirLocation location = mlirOperationGetLocation(op);
  TextBuilder message;
  textBegin(&message);
  if (mlirLocationIsAFileLineColRange(location))
    fprintf(message.file, "%.*s:%d:%d",
            REF_ARGS(mlirIdentifierStr(mlirLocationFileLineColRangeGetFilename(location))),
            mlirLocationFileLineColRangeGetStartLine(location),
            mlirLocationFileLineColRangeGetStartColumn(location));
  else
    mlirLocationPrint(location, writeToStream, message.file);
  fprintf(message.file, ": '%.*s' failed: %s: ", REF_ARGS(opName(op)), failure);
  char *text = textEnd(&message);
  MlirStringRef bytes = mlirStringRefCreate(text, strlen(text) + 1);

  MlirAttribute symbol = reference(runtime, "site", runtime->numSites++);
  MlirType type = mlirLLVMArrayTypeGet(mlirIntegerTypeGet(context, 8), (unsigned)bytes.length);
  MlirNamedAttribute attributes[] = {
      namedAttribute("sym_name", mlirStringAttrGet(context, mlirFlatSymbolRefAttrGetValue(symbol))),
      namedAttribute("global_type", mlirTypeAttrGet(type)),
      namedAttribute("linkage", mlirLLVMLinkageAttrGet(context, MlirLLVMLinkagePrivate)),
      namedAttribute("constant", mlirUnitAttrGet(context)),
      namedAttribute("value", mlirStringAttrGet(context, bytes))};
  free(text);
  MlirOperationState state = mlirOperationStateGet(ref("llvm.mlir.global"), location);
  MlirRegion initializer = mlirRegionCreate();
  mlirOperationStateAddOwnedRegions(&state, 1, &initializer);
  mlirOperationStateAddAttributes(&state, COUNT_OF(attributes), attributes);
  append(runtime->symbolTable, mlirOperationCreate(&state));

  MlirNamedAttribute name = namedAttribute("global_name", symbol);
  return emitBefore(op, "llvm.mlir.addressof", 0, NULL, mlirLLVMPointerTypeGet(context, 0), &name);
}

static MlirValue emitCall(MlirOperation op, MlirAttribute callee, intptr_t count,
                          const MlirValue *arguments, MlirType result) {
  MlirNamedAttribute name = namedAttribute("callee", callee);
  return emitBefore(op, "func.call", count, arguments, result, &name);
}

MlirValue runtimeCallOp(Runtime *runtime, MlirOperation op, const PrerunOpDescriptor *descriptor,
                        const MlirValue *inputs) {
  size_t index = 0;
  while (index < arrlenu(runtime->ops) && runtime->ops[index] != descriptor)
    ++index;
  if (index == arrlenu(runtime->ops))
    arrput(runtime->ops, descriptor);

  MlirValue *arguments = NULL;
  for (intptr_t i = 0; i < descriptor->numInputs; ++i)
    arrput(arguments, inputs[i]);
  if (descriptor->failure)
    arrput(arguments, addressOfMessage(runtime, op, descriptor->failure));
  MlirType type = runtimeFunctionHasResult(descriptor) ? resultType(op, 0) : (MlirType){NULL};
  MlirValue result = emitCall(op, reference(runtime, runtimeFunctionName(descriptor), SIZE_MAX),
                              arrlen(arguments), arguments, type);
  arrfree(arguments);
  return result;
}

MlirValue runtimeShapeOfUnranked(Runtime *runtime, MlirOperation op, MlirValue tensor) {
  MlirType type = mlirValueGetType(tensor);
  size_t index = 0;
  while (index < arrlenu(runtime->unrankedTypes) &&
         !mlirTypeEqual(runtime->unrankedTypes[index], type))
    ++index;
  if (index == arrlenu(runtime->unrankedTypes))
    arrput(runtime->unrankedTypes, type);
  MlirValue arguments[] = {tensor, addressOfMessage(runtime, op, "the tensor's rank is too high")};
  return emitCall(op, reference(runtime, "shape_of", index), 2, arguments,
                  shapeVectorType(mlirOperationGetContext(op)));
}
