// Runs a pass with a callback whose lowerings are written out in a file:
//
//   test-canned_lowering MODEL LOWERINGS DIALECT,... PASS [OPTION=VALUE]...
//
// Each function of LOWERINGS names the op that it stands for in `lowers`. It is for the scratch
// functions of its own type, or else of the type in `from`. A batch with any other op fails. Each
// batch is printed, with the function's text if SHOW_SCRATCH is set, and then the module.

#include "mlir-c/BuiltinAttributes.h"
#include "mlir-c/Dialect/ControlFlow.h"
#include "mlir-c/Dialect/Func.h"
#include "mlir-c/Dialect/Linalg.h"
#include "mlir-c/Dialect/Math.h"
#include "prerun-c/Passes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TEXT mlirStringRefCreateFromCString
#define FOR_EACH_FUNCTION(function, module)                                                        \
  for (MlirOperation function = mlirBlockGetFirstOperation(mlirModuleGetBody(module));             \
       function.ptr; function = mlirOperationGetNextInBlock(function))

static void print(MlirStringRef text, void *file) { fwrite(text.data, 1, text.length, file); }

static MlirAttribute attribute(MlirOperation op, const char *name) {
  return mlirOperationGetAttributeByName(op, TEXT(name));
}

static MlirStringRef nameOfLoweredOp(MlirOperation function) {
  MlirBlock body = mlirRegionGetFirstBlock(mlirOperationGetRegion(function, 0));
  MlirValue result = mlirOperationGetOperand(mlirBlockGetTerminator(body), 0);
  return mlirIdentifierStr(mlirOperationGetName(mlirOpResultGetOwner(result)));
}

static MlirOperation findLowering(MlirModule canned, MlirOperation wanted) {
  FOR_EACH_FUNCTION(function, canned) {
    MlirAttribute name = attribute(function, "lowers"), from = attribute(function, "from");
    if (name.ptr && mlirStringRefEqual(mlirStringAttrGetValue(name), nameOfLoweredOp(wanted)) &&
        mlirAttributeEqual(from.ptr ? from : attribute(function, "function_type"),
                           attribute(wanted, "function_type")))
      return function;
  }
  return (MlirOperation){NULL};
}

static MlirModule lower(MlirModule scratch, void *userData) {
  MlirModule canned = *(MlirModule *)userData;
  MlirModule lowered = mlirModuleFromOperation(mlirOperationClone(mlirModuleGetOperation(canned)));
  bool succeeded = true;
  printf("// batch:");
  FOR_EACH_FUNCTION(function, scratch) {
    putchar(' ');
    print(nameOfLoweredOp(function), stdout);
    MlirOperation found = findLowering(canned, function);
    succeeded &= found.ptr != NULL;
    if (!found.ptr)
      continue;
    found = mlirOperationClone(found);
    mlirOperationSetAttributeByName(found, TEXT("sym_name"), attribute(function, "sym_name"));
    mlirBlockAppendOwnedOperation(mlirModuleGetBody(lowered), found);
  }
  puts(succeeded ? "" : " (failed)");
  if (getenv("SHOW_SCRATCH"))
    mlirOperationPrint(mlirModuleGetOperation(scratch), print, stdout);
  fflush(stdout);
  if (succeeded)
    return lowered;
  mlirModuleDestroy(lowered);
  return (MlirModule){NULL};
}

int main(int argc, char **argv) {
  enum { MODEL = 1, LOWERINGS, DIALECTS, PASS, FIRST_OPTION, MOST = 16 };
  if (argc < FIRST_OPTION || argc > FIRST_OPTION + MOST)
    return EXIT_FAILURE;
  MlirContext context = mlirContextCreate();
  mlirContextSetAllowUnregisteredDialects(context, true);
  mlirDialectHandleLoadDialect(mlirGetDialectHandle__cf__(), context);
  mlirDialectHandleLoadDialect(mlirGetDialectHandle__func__(), context);
  mlirDialectHandleLoadDialect(mlirGetDialectHandle__linalg__(), context);
  mlirDialectHandleLoadDialect(mlirGetDialectHandle__math__(), context);
  MlirModule model = mlirModuleCreateParseFromFile(context, TEXT(argv[MODEL]));
  MlirModule canned = mlirModuleCreateParseFromFile(context, TEXT(argv[LOWERINGS]));
  if (!model.ptr || !canned.ptr)
    return EXIT_FAILURE;

  PrerunLowering lowerings[MOST];
  PrerunPassOption options[MOST];
  PrerunPassConfig config = {.options = options, .lowerings = lowerings};
  for (char *name = strtok(argv[DIALECTS], ","); name && config.numLowerings < MOST;
       name = strtok(NULL, ","))
    lowerings[config.numLowerings++] = (PrerunLowering){name, lower, &canned};
  for (int i = FIRST_OPTION; i < argc; ++i) {
    const char *name = strtok(argv[i], "=");
    options[config.numOptions++] = (PrerunPassOption){name, strtok(NULL, "")};
  }
  MlirOperation op = mlirModuleGetOperation(model);
  MlirPass pass = prerunPassCreate(TEXT(argv[PASS]), &config, mlirOperationGetLocation(op));
  MlirPassManager manager = mlirPassManagerCreate(context);
  if (pass.ptr)
    mlirPassManagerAddOwnedPass(manager, pass);
  bool succeeded = pass.ptr && mlirLogicalResultIsSuccess(mlirPassManagerRunOnOp(manager, op));
  if (succeeded)
    mlirOperationPrint(op, print, stdout);
  mlirPassManagerDestroy(manager);
  mlirModuleDestroy(canned);
  mlirModuleDestroy(model);
  mlirContextDestroy(context);
  return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
