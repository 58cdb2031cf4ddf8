// Parses each input as the body of a function. Whatever is accepted must print as text that parses
// and prints the same, and must fold to a valid module.

#include "fuzz/harness.h"
#include "mlir-c/Dialect/Func.h"
#include "mlir-c/Transforms.h"
#include "prerun-c/TsDialect.h"

#include <stdio.h>
#include <string.h>

static void loadDialects(MlirContext context) {
  mlirDialectHandleLoadDialect(mlirGetDialectHandle__func__(), context);
  mlirDialectHandleLoadDialect(mlirGetDialectHandle__ts__(), context);
}

static void writePiece(MlirStringRef piece, void *file) {
  fwrite(piece.data, 1, piece.length, file);
}

/// The caller frees it.
static char *print(MlirModule module) {
  char *text;
  size_t length;
  FILE *file = open_memstream(&text, &length);
  mlirOperationPrint(mlirModuleGetOperation(module), writePiece, file);
  fclose(file);
  return text;
}

static void checkRoundTrip(MlirModule module) {
  char *text = print(module);
  MlirModule again =
      mlirModuleCreateParse(mlirModuleGetContext(module), mlirStringRefCreateFromCString(text));
  require(!mlirModuleIsNull(again));
  char *textAgain = print(again);
  require(strcmp(text, textAgain) == 0);
  free(textAgain);
  mlirModuleDestroy(again);
  free(text);
}

static void checkFolding(MlirModule module) {
  MlirPassManager manager = mlirPassManagerCreate(mlirModuleGetContext(module));
  mlirPassManagerAddOwnedPass(manager, mlirCreateTransformsCanonicalizer());
  require(
      mlirLogicalResultIsSuccess(mlirPassManagerRunOnOp(manager, mlirModuleGetOperation(module))));
  mlirPassManagerDestroy(manager);
}

int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  char *source;
  require(asprintf(&source,
                   "func.func @f(%%s: !ts.shape, %%p: !ts.partial_shape, %%i: i32, "
                   "%%t: tensor<?x3xf32>, %%u: tensor<*xi8>) {\n%.*s\nreturn\n}",
                   (int)size, data) >= 0);
  MlirModule module =
      mlirModuleCreateParse(fuzzContext(loadDialects), mlirStringRefCreateFromCString(source));
  free(source);
  if (!mlirModuleIsNull(module)) {
    checkRoundTrip(module);
    checkFolding(module);
    mlirModuleDestroy(module);
  }
  return 0;
}
