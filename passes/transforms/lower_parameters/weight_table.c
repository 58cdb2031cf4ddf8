#include "passes/transforms/lower_parameters/weight_table.h"

#include "capi/core/data_type.h"
#include "capi/core/functions.h"
#include "capi/runtime/model.h"
#include "mlir-c/Dialect/LLVM.h"
#include "passes/analysis/symbol_uses.h"
#include "passes/ops/emit.h"
#include "passes/plan/fingerprints.h"

#include <ctype.h>
#include <unistd.h>

/// The function of the runtime that a lowered module calls.
#define BIND_FUNCTION "prerunRuntimeBind"

/// The entry points' names, as C spells them, in a JSON array.
static json_t *listEntries(MlirOperation module) {
  json_t *entries = json_array();
  FOR_EACH_OP (op, opBlock(module, 0)) {
    if (!opIsFunctionLike(op) || !functionHasBody(op) || !hostMayCall(op) ||
        !mlirAttributeIsNull(opAttribute(op, RUNS_ONCE_ATTRIBUTE)))
      continue;
    char *name = refToText(symbolName(op));
    for (char *c = name; *c; ++c)
      *c = isascii(*c) && isalnum((unsigned char)*c) ? *c : '_';
    json_array_append_new(entries, json_string(name));
    free(name);
  }
  return entries;
}

static void printPaths(FILE *file, const char *list) {
  char **paths = splitPathList(list), *folder = NULL;
  for (ptrdiff_t i = 0; !folder && i < arrlen(paths); ++i)
    folder = paths[i][0] == '/' ? NULL : getcwd(NULL, 0);
  fprintf(file, "%s%c", folder ? folder : "", 0);
  for (ptrdiff_t i = 0; i < arrlen(paths); ++i)
    fprintf(file, "%s%c", paths[i], 0);
  fputc(0, file);
  freeTextArray(paths);
  free(folder);
}

/// The first value of the module's PrerunModel.
static MlirAttribute printModel(const WeightTable *table, json_t *entries, const char *paths) {
  json_t *weights = json_array();
  for (ptrdiff_t i = 0; i < hmlen(table->weights); ++i) {
    const TableWeight *weight = &table->weights[i];
    json_array_append_new(weights,
                          json_pack(WEIGHT_FORMAT, weight->name,
                                    prerunDataTypeGetSafetensorsName(weight->tensor.dataType).data,
                                    manifestShape(weight->tensor.shape, weight->tensor.rank),
                                    globalIsMutable(weight->key)));
  }
  json_t *manifest = json_pack(MANIFEST_FORMAT, MANIFEST_VERSION, json_incref(entries),
                               fingerprintAround(table->module).data, weights);
  TextBuilder bytes;
  textBegin(&bytes);
  fwrite(&(PrerunModel){0}, offsetof(PrerunModel, texts), 1, bytes.file);
  json_dumpf(manifest, bytes.file, JSON_COMPACT);
  fputc(0, bytes.file);
  printPaths(bytes.file, paths);
  char *text = textEnd(&bytes);
  MlirAttribute value = mlirStringAttrGet(mlirOperationGetContext(table->module),
                                          mlirStringRefCreate(text, bytes.length));
  free(text);
  json_decref(manifest);
  return value;
}

/// Parses `source`, which it frees, and moves its ops to the end of `module`. Returns the first.
static MlirOperation appendParsed(MlirOperation module, char *source) {
  MlirOperation parsed =
      mlirOperationCreateParse(mlirOperationGetContext(module), ref(source), ref("prerun-runtime"));
  assert(!mlirOperationIsNull(parsed));
  MlirOperation first = mlirBlockGetFirstOperation(opBlock(parsed, 0));
  for (MlirOperation op = first, next; !mlirOperationIsNull(op); op = next) {
    next = mlirOperationGetNextInBlock(op);
    mlirOperationRemoveFromParent(op);
    mlirBlockAppendOwnedOperation(opBlock(module, 0), op);
  }
  mlirOperationDestroy(parsed);
  free(source);
  return first;
}

void weightTableDefine(WeightTable *table, const char *paths) {
  MlirContext context = mlirOperationGetContext(table->module);
  Names names = {.context = context};
  FOR_EACH_OP (op, opBlock(table->module, 0))
    namesTake(&names, symbolName(op));
  MlirStringRef model = namesTakeLike(&names, ref("prerun_model"));
  MlirStringRef weights = namesTakeLike(&names, ref("prerun_weights"));
  json_t *entries = listEntries(table->module);
  MlirAttribute value = printModel(table, entries, paths);

  TextBuilder source;
  textBegin(&source);
  fprintf(source.file,
          "module {\n"
          "llvm.mlir.global private @%.*s() {alignment = 8 : i64} : !llvm.array<%zu x i8>\n"
          "memref.global \"private\" @%.*s : memref<%tdxmemref<?xi8>> = uninitialized\n",
          REF_ARGS(model), mlirStringAttrGetValue(value).length, REF_ARGS(weights),
          hmlen(table->weights));
  if (namesTake(&names, ref(BIND_FUNCTION)))
    fputs("llvm.func @" BIND_FUNCTION "(!llvm.ptr, !llvm.ptr)\n", source.file);
  for (size_t i = 0; i < json_array_size(entries); ++i) {
    char *wanted = formatText("%s_parameters", json_string_value(json_array_get(entries, i)));
    MlirStringRef name = namesTakeLike(&names, ref(wanted));
    fprintf(source.file,
            "llvm.func @\"%.*s\"() -> !llvm.ptr {\n"
            "  %%model = llvm.mlir.addressof @%.*s : !llvm.ptr\n"
            "  llvm.return %%model : !llvm.ptr\n"
            "}\n",
            REF_ARGS(name), REF_ARGS(model));
    free(wanted);
  }
  fputs("}", source.file);
  MlirOperation global = appendParsed(table->module, textEnd(&source));
  mlirOperationSetAttributeByName(global, ref("value"), value);
  table->type = mlirTypeAttrGetValue(opAttribute(mlirOperationGetNextInBlock(global), "type"));
  table->modelName = mlirFlatSymbolRefAttrGet(context, model);
  table->tableName = mlirFlatSymbolRefAttrGet(context, weights);
  json_decref(entries);
  namesDestroy(&names);
}

/// Inserts at the start of `function` the table, and the call that fills it in.
static MlirValue insertTable(const WeightTable *table, MlirOperation function) {
  MlirContext context = mlirOperationGetContext(function);
  MlirOperation anchor = mlirBlockGetFirstOperation(opBlock(function, 0));
  MlirType pointer = mlirLLVMPointerTypeGet(context, 0);
  MlirNamedAttribute tableName = namedAttribute("name", table->tableName);
  MlirNamedAttribute modelName = namedAttribute("global_name", table->modelName);
  MlirValue memref = emitBefore(anchor, "memref.get_global", 0, NULL, table->type, &tableName);
  MlirValue address = emitBefore(anchor, "memref.extract_aligned_pointer_as_index", 1, &memref,
                                 mlirIndexTypeGet(context), NULL);
  address =
      emitBefore(anchor, "arith.index_cast", 1, &address, mlirIntegerTypeGet(context, 64), NULL);
  address = emitBefore(anchor, "llvm.inttoptr", 1, &address, pointer, NULL);
  MlirValue operands[] = {emitBefore(anchor, "llvm.mlir.addressof", 0, NULL, pointer, &modelName),
                          address};
  const int32_t segments[] = {COUNT_OF(operands), 0};
  MlirNamedAttribute attributes[] = {
      namedAttribute("callee", mlirFlatSymbolRefAttrGet(context, ref(BIND_FUNCTION))),
      namedAttribute("operandSegmentSizes", mlirDenseI32ArrayGet(context, 2, segments)),
      namedAttribute("op_bundle_sizes", mlirDenseI32ArrayGet(context, 0, NULL))};
  insertBefore(anchor, createOp("llvm.call", mlirOperationGetLocation(anchor), COUNT_OF(operands),
                                operands, (MlirType){NULL}, COUNT_OF(attributes), attributes));
  return memref;
}

MlirValue weightTableInsertView(WeightTable *table, MlirOperation function, MlirOperation anchor,
                                MlirOperation global) {
  if (hmgeti(table->values, function) < 0) {
    MlirValue value = insertTable(table, function);
    hmput(table->values, function, value);
  }
  ptrdiff_t position = hmgeti(table->weights, global);
  const PrerunTensor *tensor = &table->weights[position].tensor;
  MlirValue load[] = {hmget(table->values, function), emitIndex(anchor, position)};
  MlirValue bytes = emitBefore(anchor, "memref.load", 2, load, elementTypeOf(table->type), NULL);
  MlirValue view[] = {bytes, emitIndex(anchor, 0)};
  MlirType type = mlirMemRefTypeContiguousGet(storedTypeOf(globalType(global)), tensor->rank,
                                              tensor->shape, mlirAttributeGetNull());
  return emitBefore(anchor, "memref.view", 2, view, type, NULL);
}

void weightTableDestroy(WeightTable *table) {
  hmfree(table->weights);
  hmfree(table->values);
}
