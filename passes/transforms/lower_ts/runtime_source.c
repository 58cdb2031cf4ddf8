#include "passes/transforms/lower_ts/runtime_source.h"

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

/// The type that stands for `typeName` in a function.
static const char *loweredTypeName(const char *typeName) {
  return typeName[0] == 'i' ? typeName : "!shape";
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
  fprintf(file, "func.func private @$%s(", runtimeFunctionName(op));
  for (intptr_t i = 0; i < op->numInputs; ++i)
    fprintf(file, "%s%%%s: %s", i ? ", " : "", op->inputs[i].name,
            loweredTypeName(op->inputs[i].typeName));
  const char *result = runtimeFunctionHasResult(op) ? loweredTypeName(op->outputs[0].typeName) : "";
  fprintf(file, "%s) -> (%s) {\n", op->failure ? ", %site: !llvm.ptr" : "", result);

  const char *body = tsRunTimeBody(op), *check = strstr(body, "CHECK\n");
  if (check) {
    fwrite(body, 1, (size_t)(check - body), file);
    writeCheck(file, op);
  }
  fputs(check ? check + strlen("CHECK\n") : body, file);
  if (runtimeFunctionHasResult(op))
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

MlirOperation parseRuntime(MlirContext context, const char *prefix,
                           const PrerunOpDescriptor *const *ops, const MlirType *unrankedTypes) {
  TextBuilder source;
  textBegin(&source);
  for (size_t i = 0; i < COUNT_OF(helpers); ++i)
    fputs(helpers[i], source.file);
  for (size_t i = 0; i < arrlenu(ops); ++i)
    writeFunction(source.file, ops[i]);
  for (size_t i = 0; i < arrlenu(unrankedTypes); ++i) {
    char *alias = formatText("!tensor%zu", i);
    char *body = expand(formatText("%s", unrankedBody), "!tensor", alias);
    fprintf(source.file,
            "func.func private @$shape_of_%zu(%%tensor: %s, %%site: !llvm.ptr) -> !shape {\n%s}\n",
            i, alias, body);
    free(body);
    free(alias);
  }
  char *symbolStart = formatText("@%s", prefix), *rank = formatText("%d", RANK_LANE);
  char *body = expand(expand(textEnd(&source), "@$", symbolStart), "RANK", rank);

  // The user's types are added after the expansion, which must not change their text.
  textBegin(&source);
  fprintf(source.file,
          "!shape = vector<%dxi64>\n!mask = vector<%dxi1>\n"
          "!dprintf = !llvm.func<i32 (i32, ptr, ...)>\n",
          RANK_LANE + 1, RANK_LANE + 1);
  for (size_t i = 0; i < arrlenu(unrankedTypes); ++i) {
    char *type = typeToText(unrankedTypes[i]);
    fprintf(source.file, "!tensor%zu = %s\n", i, type);
    free(type);
  }
  fprintf(source.file, "module {\n%s}\n", body);
  char *text = textEnd(&source);
  MlirOperation module = mlirOperationCreateParse(context, ref(text), ref("ts-runtime"));
  free(text);
  free(body);
  free(rank);
  free(symbolStart);
  return module;
}
