// Runs `prerun` with the lines of each input as options, NAME=VALUE. The lines after one that says
// "param-names" are that option's file. With either that or rename=, it reads from a small store.
// A run that succeeds must leave a valid module.

#include "fuzz/harness.h"
#include "mlir-c/Dialect/Arith.h"
#include "mlir-c/Dialect/Func.h"
#include "prerun-c/Passes.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MAX_OPTIONS = 8 };

static const char model[] =
    "func.func @main(%x: tensor<?x3xf32>, %y: tensor<*xf32>, %a: f32, %b: f32) -> f32 {\n"
    "  %sum = arith.addf %a, %b : f32\n"
    "  return %sum : f32\n"
    "}";

static void loadDialects(MlirContext context) {
  mlirDialectHandleLoadDialect(mlirGetDialectHandle__arith__(), context);
  mlirDialectHandleLoadDialect(mlirGetDialectHandle__func__(), context);
}

/// The fuzzer must not choose which files are read and written.
static bool takesPath(const char *name) {
  return strcmp(name, "parameters") == 0 || strcmp(name, "param-names") == 0 ||
         strcmp(name, "export") == 0 || strcmp(name, "report") == 0;
}

/// Null unless an option names parameters.
static PrerunParameterStore createStore(const PrerunPassOption *options, intptr_t count,
                                        MlirLocation location) {
  static const char *const names[] = {"a", "model.b", "ema.b", "h.0.query.w", "dense/kernel:0"};
  static double number = 1;
  bool isNeeded = false;
  for (intptr_t i = 0; i < count; ++i)
    isNeeded |= !strcmp(options[i].name, "rename") || !strcmp(options[i].name, "param-names");
  if (!isNeeded)
    return (PrerunParameterStore){NULL};
  PrerunParameterStore store = prerunParameterStoreCreate();
  PrerunTensor scalar = prerunTensorGet(PRERUN_FLOAT64, 0, NULL, &number);
  for (size_t i = 0; i < sizeof names / sizeof *names; ++i)
    require(mlirLogicalResultIsSuccess(prerunParameterStoreAddTensor(
        store, mlirStringRefCreateFromCString(names[i]), &scalar, NULL, NULL, location)));
  return store;
}

static void run(const PrerunPassOption *options, intptr_t count) {
  MlirContext context = fuzzContext(loadDialects);
  PrerunParameterStore store = createStore(options, count, mlirLocationUnknownGet(context));
  MlirPass pass = prerunPassCreate(
      mlirStringRefCreateFromCString("prerun"),
      &(PrerunPassConfig){.options = options, .numOptions = count, .parameters = store},
      mlirLocationUnknownGet(context));
  if (!pass.ptr) {
    prerunParameterStoreDestroy(store);
    return;
  }
  MlirModule module = mlirModuleCreateParse(context, mlirStringRefCreateFromCString(model));
  MlirOperation op = mlirModuleGetOperation(module);
  MlirPassManager manager = mlirPassManagerCreate(context);
  mlirPassManagerEnableVerifier(manager, false);
  mlirPassManagerAddOwnedPass(manager, pass);
  require(mlirLogicalResultIsFailure(mlirPassManagerRunOnOp(manager, op)) ||
          mlirOperationVerify(op));
  mlirPassManagerDestroy(manager);
  mlirModuleDestroy(module);
  prerunParameterStoreDestroy(store);
}

int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  char *text = strndup(data, size), *rest = text, namesPath[32];
  int names = memfd_create("names", 0);
  snprintf(namesPath, sizeof namesPath, "/proc/self/fd/%d", names);
  PrerunPassOption options[MAX_OPTIONS];
  intptr_t count = 0;
  while (rest && count < MAX_OPTIONS) {
    char *value = strsep(&rest, "\n"), *name = strsep(&value, "=");
    if (value && !takesPath(name)) {
      options[count++] = (PrerunPassOption){name, value};
    } else if (rest && strcmp(name, "param-names") == 0) {
      require(write(names, data + (rest - text), size - (size_t)(rest - text)) >= 0);
      options[count++] = (PrerunPassOption){name, namesPath};
      break;
    }
  }
  run(options, count);
  close(names);
  free(text);
  return 0;
}
