#include "passes/lower_ts/runtime.h"

#include "capi/bridge/queries.h"

#include "mlir-c/Dialect/LLVM.h"

MlirType shapeVectorType(MlirContext context) {
  const int64_t lanes = RANK_LANE + 1;
  return mlirVectorTypeGet(1, &lanes, mlirIntegerTypeGet(context, 64));
}

MlirAttribute shapeVector(const Shape *shape, MlirContext context) {
  int64_t lanes[RANK_LANE + 1];
  for (int lane = 0; lane < RANK_LANE; ++lane)
    lanes[lane] = lane < shape->rank       ? shape->extents[shape->rank - 1 - lane]
                  : shape->rank == UNKNOWN ? UNKNOWN
                                           : 1;
  lanes[RANK_LANE] = shape->rank;
  return mlirDenseElementsAttrInt64Get(shapeVectorType(context), RANK_LANE + 1, lanes);
}

// Output goes to a descriptor, past stdio's buffers, which are lost when a failed check aborts.
// They are flushed first, to keep the order of what the program printed in other ways.
static const char *const helpers[] = {
    "llvm.func @dprintf(i32, !llvm.ptr, ...) -> i32\n"
    "llvm.func @fflush(!llvm.ptr) -> i32\n"
    "llvm.mlir.global private constant @$text_format(\"%s\\00\")\n"
    "llvm.mlir.global private constant @$number_format(\"%s%lld\\00\")\n"
    "llvm.mlir.global private constant @$shape_label(\"shape\\00\")\n"
    "llvm.mlir.global private constant @$partial_label(\"partial_tensor_shape = \\00\")\n"
    "llvm.mlir.global private constant @$unranked(\"Unknown rank\\00\")\n"
    "llvm.mlir.global private constant @$nothing(\"\\00\")\n"
    "llvm.mlir.global private constant @$open(\"[\\00\")\n"
    "llvm.mlir.global private constant @$close(\"]\\00\")\n"
    "llvm.mlir.global private constant @$comma(\",\\00\")\n"
    "llvm.mlir.global private constant @$comma_space(\", \\00\")\n"
    "llvm.mlir.global private constant @$newline(\"\\0A\\00\")\n",

    "func.func private @$extent(%shape: !shape, %index: i64) -> i64 {\n"
    "  %rank = vector.extract %shape[RANK] : i64 from !shape\n"
    "  %one = arith.constant 1 : i64\n"
    "  %last = arith.subi %rank, %one : i64\n"
    "  %distance = arith.subi %last, %index : i64\n"
    "  %lane = arith.index_cast %distance : i64 to index\n"
    "  %extent = vector.extract %shape[%lane] : i64 from !shape\n"
    "  return %extent : i64\n"
    "}\n",

    "func.func private @$compatible(%lhs: !shape, %rhs: !shape) -> i1 {\n"
    "  %unknown = arith.constant dense<-1> : !shape\n"
    "  %lower = arith.minsi %lhs, %rhs : !shape\n"
    "  %open = arith.cmpi eq, %lower, %unknown : !shape\n"
    "  %same = arith.cmpi eq, %lhs, %rhs : !shape\n"
    "  %agree = arith.ori %open, %same : !mask\n"
    "  %all = vector.reduction <and>, %agree : !mask into i1\n"
    "  return %all : i1\n"
    "}\n",

    "func.func private @$write_text(%file: i32, %text: !llvm.ptr) {\n"
    "  %all = llvm.mlir.zero : !llvm.ptr\n"
    "  %flushed = llvm.call @fflush(%all) : (!llvm.ptr) -> i32\n"
    "  %format = llvm.mlir.addressof @$text_format : !llvm.ptr\n"
    "  %written = llvm.call @dprintf(%file, %format, %text) vararg(!dprintf)\n"
    "      : (i32, !llvm.ptr, !llvm.ptr) -> i32\n"
    "  return\n"
    "}\n",

    "func.func private @$write_number(%file: i32, %before: !llvm.ptr, %number: i64) {\n"
    "  %format = llvm.mlir.addressof @$number_format : !llvm.ptr\n"
    "  %written = llvm.call @dprintf(%file, %format, %before, %number) vararg(!dprintf)\n"
    "      : (i32, !llvm.ptr, !llvm.ptr, i64) -> i32\n"
    "  return\n"
    "}\n",

    "func.func private @$write_shape(%file: i32, %before: !llvm.ptr, %shape: !shape,\n"
    "                                %separator: !llvm.ptr) {\n"
    "  func.call @$write_text(%file, %before) : (i32, !llvm.ptr) -> ()\n"
    "  %rank = vector.extract %shape[RANK] : i64 from !shape\n"
    "  %zero = arith.constant 0 : i64\n"
    "  %one = arith.constant 1 : i64\n"
    "  %ranked = arith.cmpi sge, %rank, %zero : i64\n"
    "  scf.if %ranked {\n"
    "    %open = llvm.mlir.addressof @$open : !llvm.ptr\n"
    "    func.call @$write_text(%file, %open) : (i32, !llvm.ptr) -> ()\n"
    "    %nothing = llvm.mlir.addressof @$nothing : !llvm.ptr\n"
    "    scf.for %d = %zero to %rank step %one : i64 {\n"
    "      %first = arith.cmpi eq, %d, %zero : i64\n"
    "      %between = llvm.select %first, %nothing, %separator : i1, !llvm.ptr\n"
    "      %extent = func.call @$extent(%shape, %d) : (!shape, i64) -> i64\n"
    "      func.call @$write_number(%file, %between, %extent) : (i32, !llvm.ptr, i64) -> ()\n"
    "    }\n"
    "    %close = llvm.mlir.addressof @$close : !llvm.ptr\n"
    "    func.call @$write_text(%file, %close) : (i32, !llvm.ptr) -> ()\n"
    "  } else {\n"
    "    %unranked = llvm.mlir.addressof @$unranked : !llvm.ptr\n"
    "    func.call @$write_text(%file, %unranked) : (i32, !llvm.ptr) -> ()\n"
    "  }\n"
    "  return\n"
    "}\n",

    "func.func private @$print(%label: !llvm.ptr, %shape: !shape, %separator: !llvm.ptr) {\n"
    "  %stdout = arith.constant 1 : i32\n"
    "  func.call @$write_shape(%stdout, %label, %shape, %separator)\n"
    "      : (i32, !llvm.ptr, !shape, !llvm.ptr) -> ()\n"
    "  %newline = llvm.mlir.addressof @$newline : !llvm.ptr\n"
    "  func.call @$write_text(%stdout, %newline) : (i32, !llvm.ptr) -> ()\n"
    "  return\n"
    "}\n",
};

#define BEGIN_FAILURE                                                                              \
  "scf.if %holds {} else {\n"                                                                      \
  "  %stderr = arith.constant 2 : i32\n"                                                           \
  "  %between = llvm.mlir.addressof @$comma_space : !llvm.ptr\n"
#define END_FAILURE                                                                                \
  "  %newline = llvm.mlir.addressof @$newline : !llvm.ptr\n"                                       \
  "  func.call @$write_text(%stderr, %newline) : (i32, !llvm.ptr) -> ()\n"                         \
  "  cf.assert %holds, \"a ts check failed\"\n"                                                    \
  "}\n"

static const char unrankedBody[] =
    "%rank = tensor.rank %tensor : !tensor\n"
    "%wide = arith.index_cast %rank : index to i64\n"
    "%limit = arith.constant RANK : i64\n"
    "%holds = arith.cmpi ule, %wide, %limit : i64\n" BEGIN_FAILURE
    "  %nothing = llvm.mlir.addressof @$nothing : !llvm.ptr\n"
    "  func.call @$write_text(%stderr, %site) : (i32, !llvm.ptr) -> ()\n"
    "  func.call @$write_number(%stderr, %nothing, %wide) : (i32, !llvm.ptr, i64) -> "
    "()\n" END_FAILURE "%zero = arith.constant 0 : index\n"
    "%one = arith.constant 1 : index\n"
    "%last = arith.subi %rank, %one : index\n"
    "%ones = arith.constant dense<1> : !shape\n"
    "%empty = vector.insert %wide, %ones[RANK] : i64 into !shape\n"
    "%result = scf.for %d = %zero to %rank step %one iter_args(%shape = %empty) -> !shape {\n"
    "  %size = tensor.dim %tensor, %d : !tensor\n"
    "  %extent = arith.index_cast %size : index to i64\n"
    "  %lane = arith.subi %last, %d : index\n"
    "  %next = vector.insert %extent, %shape[%lane] : i64 into !shape\n"
    "  scf.yield %next : !shape\n"
    "}\n"
    "return %result : !shape\n";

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

static const char *shortName(const PrerunOpDescriptor *op) { return strchr(op->name, '.') + 1; }

/// The type that stands for `typeName` in a function.
static const char *loweredTypeName(const char *typeName) {
  return typeName[0] == 'i' ? typeName : "!shape";
}

static bool hasResult(const PrerunOpDescriptor *op) {
  return op->numOutputs && !op->outputs[0].viewOf;
}

/// Prints the site's message and the inputs.
static void writeCheck(FILE *file, const PrerunOpDescriptor *op) {
  fputs(BEGIN_FAILURE, file);
  for (intptr_t i = 0; i < op->numInputs; ++i) {
    const char *name = op->inputs[i].name, *before = i ? "%between" : "%site";
    if (op->inputs[i].typeName[0] == 'i')
      fprintf(
          file,
          "  %%number%td = arith.extsi %%%s : %s to i64\n"
          "  func.call @$write_number(%%stderr, %s, %%number%td) : (i32, !llvm.ptr, i64) -> ()\n",
          i, name, op->inputs[i].typeName, before, i);
    else
      fprintf(file,
              "  func.call @$write_shape(%%stderr, %s, %%%s, %%between)\n"
              "      : (i32, !llvm.ptr, !shape, !llvm.ptr) -> ()\n",
              before, name);
  }
  fputs(END_FAILURE, file);
}

static void writeFunction(FILE *file, const PrerunOpDescriptor *op) {
  fprintf(file, "func.func private @$%s(", shortName(op));
  for (intptr_t i = 0; i < op->numInputs; ++i)
    fprintf(file, "%s%%%s: %s", i ? ", " : "", op->inputs[i].name,
            loweredTypeName(op->inputs[i].typeName));
  const char *result = hasResult(op) ? loweredTypeName(op->outputs[0].typeName) : "";
  fprintf(file, "%s) -> (%s) {\n", op->failure ? ", %site: !llvm.ptr" : "", result);

  const char *body = tsRunTimeBody(op), *check = strstr(body, "CHECK\n");
  if (check) {
    fwrite(body, 1, (size_t)(check - body), file);
    writeCheck(file, op);
  }
  fputs(check ? check + strlen("CHECK\n") : body, file);
  if (hasResult(op))
    fprintf(file, "return %%%s : %s\n}\n",
            strstr(body, "%result =") ? "result" : op->inputs[0].name, result);
  else
    fputs("return\n}\n", file);
}

/// Fills in what the text leaves open, and frees `text`.
static char *expand(char *text, const char *word, const char *replacement) {
  TextBuilder result;
  textBegin(&result);
  const char *rest = text;
  for (const char *found; (found = strstr(rest, word)); rest = found + strlen(word))
    fprintf(result.file, "%.*s%s", (int)(found - rest), rest, replacement);
  fputs(rest, result.file);
  free(text);
  return textEnd(&result);
}

static MlirOperation parseRuntime(const Runtime *runtime) {
  TextBuilder source;
  textBegin(&source);
  for (size_t i = 0; i < COUNT_OF(helpers); ++i)
    fputs(helpers[i], source.file);
  for (size_t i = 0; i < arrlenu(runtime->ops); ++i)
    writeFunction(source.file, runtime->ops[i]);
  for (size_t i = 0; i < arrlenu(runtime->unrankedTypes); ++i) {
    char *alias = formatText("!tensor%zu", i);
    char *body = expand(formatText("%s", unrankedBody), "!tensor", alias);
    fprintf(source.file,
            "func.func private @$shape_of_%zu(%%tensor: %s, %%site: !llvm.ptr) -> !shape {\n%s}\n",
            i, alias, body);
    free(body);
    free(alias);
  }
  char *prefix = formatText("@%s", runtime->prefix), *rank = formatText("%d", RANK_LANE);
  char *body = expand(expand(textEnd(&source), "@$", prefix), "RANK", rank);

  // The user's types come last in the making, so that nothing in them is expanded.
  textBegin(&source);
  fprintf(source.file,
          "!shape = vector<%dxi64>\n!mask = vector<%dxi1>\n"
          "!dprintf = !llvm.func<i32 (i32, ptr, ...)>\n",
          RANK_LANE + 1, RANK_LANE + 1);
  for (size_t i = 0; i < arrlenu(runtime->unrankedTypes); ++i) {
    char *type = typeToText(runtime->unrankedTypes[i]);
    fprintf(source.file, "!tensor%zu = %s\n", i, type);
    free(type);
  }
  fprintf(source.file, "module {\n%s}\n", body);
  char *text = textEnd(&source);
  MlirOperation module = mlirOperationCreateParse(mlirOperationGetContext(runtime->symbolTable),
                                                  ref(text), ref("ts-runtime"));
  free(text);
  free(body);
  free(rank);
  free(prefix);
  return module;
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
static bool moveSymbols(MlirOperation from, MlirOperation to, MlirAttribute **wanted) {
  for (size_t i = 0; i < arrlenu(*wanted); ++i) {
    MlirStringRef name = mlirFlatSymbolRefAttrGetValue((*wanted)[i]);
    MlirOperation symbol = findSymbol(from, name);
    if (mlirOperationIsNull(symbol))
      continue;
    MlirOperation present =
        opIs(symbol, "llvm.func") ? findSymbol(to, name) : (MlirOperation){NULL};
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
  return true;
}

static MlirAttribute reference(const Runtime *runtime, const char *name, size_t number) {
  char *text = number == SIZE_MAX ? formatText("%s%s", runtime->prefix, name)
                                  : formatText("%s%s_%zu", runtime->prefix, name, number);
  MlirAttribute symbol =
      mlirFlatSymbolRefAttrGet(mlirOperationGetContext(runtime->symbolTable), ref(text));
  free(text);
  return symbol;
}

bool runtimeFinish(Runtime *runtime) {
  MlirAttribute *wanted = NULL;
  for (size_t i = 0; i < arrlenu(runtime->ops); ++i)
    arrput(wanted, reference(runtime, shortName(runtime->ops[i]), SIZE_MAX));
  for (size_t i = 0; i < arrlenu(runtime->unrankedTypes); ++i)
    arrput(wanted, reference(runtime, "shape_of", i));
  MlirOperation module = parseRuntime(runtime);
  bool succeeded = !mlirOperationIsNull(module);
  if (succeeded) {
    succeeded = moveSymbols(module, runtime->symbolTable, &wanted);
    mlirOperationDestroy(module);
  }
  arrfree(wanted);
  arrfree(runtime->ops);
  arrfree(runtime->unrankedTypes);
  free(runtime->prefix);
  free(runtime);
  return succeeded;
}

static void writePiece(MlirStringRef piece, void *file) {
  fwrite(piece.data, 1, piece.length, file);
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
    mlirLocationPrint(location, writePiece, message.file);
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
  MlirType type = hasResult(descriptor) ? resultType(op, 0) : (MlirType){NULL};
  MlirValue result = emitCall(op, reference(runtime, shortName(descriptor), SIZE_MAX),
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
