// `check=true` catches a fault in the first of three layers, and the run then leaves no trace.
// RUN: rm -rf %t && mkdir %t && cd %t && test-planted_fault

#include "support/embedding.h"
#include "support/faulty_copy.h"

#include <math.h>
#include <unistd.h>

enum { WIDTH = 32 };

/// The scale of the second layer is absorbed, unless the run is exact.
static const char model[] =
    "!x = tensor<4x32xf32>\n"
    "!w = tensor<32x32xf32>\n"
    "func.func @main(%x: !x, %a: !w {prerun.param = \"a\"}, %b: !w {prerun.param = \"b\"},\n"
    "                %c: !w {prerun.param = \"c\"}) -> !x {\n"
    "  %zero = arith.constant dense<0.0> : !x\n"
    "  %scale = arith.constant dense<0.7> : !x\n"
    "  %first = \"acme.copy\"(%a) : (!w) -> !w\n"
    "  %0 = linalg.matmul ins(%x, %first : !x, !w) outs(%zero : !x) -> !x\n"
    "  %1 = math.tanh %0 : !x\n"
    "  %2 = linalg.matmul ins(%1, %b : !x, !w) outs(%zero : !x) -> !x\n"
    "  %3 = arith.mulf %2, %scale : !x\n"
    "  %4 = math.tanh %3 : !x\n"
    "  %5 = linalg.matmul ins(%4, %c : !x, !w) outs(%zero : !x) -> !x\n"
    "  return %5 : !x\n"
    "}";

static PrerunReportCheck found;
static PrerunReportInexact cause;

static void keepCheck(PrerunReport report, void *userData) {
  (void)userData;
  CHECK_EQUAL(prerunReportGetNumChecks(report), 1);
  found = prerunReportGetCheck(report, 0);
  cause = prerunReportGetInexact(report, 0);
}

/// Exports to a file or to a store. `error` is null if the run is to succeed.
static void run(MlirContext context, PrerunParameterStore weights, const char *exact, bool toFile,
                const char *error) {
  static CheckText before, after;
  before.length = after.length = 0;
  MlirModule module = parseModule(context, model);
  optimised = mlirModuleGetOperation(module);
  mlirOperationPrint(optimised, appendCheckText, &before);
  PrerunParameterStore store = prerunParameterStoreCreate();
  PrerunPassOption options[] = {{"check", "true"}, {"exact", exact}, {"export", "w.safetensors"}};
  PrerunPassConfig config = {.options = options,
                             .numOptions = toFile ? 3 : 2,
                             .parameters = weights,
                             .exported = toFile ? (PrerunParameterStore){NULL} : store,
                             .onReport = keepCheck};
  MlirLogicalResult result = runPass("prerun", &config, module);
  CHECK_EQUAL(mlirLogicalResultIsSuccess(result), !error);
  if (error)
    CHECK_ERROR(error);
  mlirOperationPrint(optimised, appendCheckText, &after);
  CHECK_EQUAL(strcmp(before.data, after.data) == 0, error != NULL);
  CHECK_EQUAL(unlink("w.safetensors") == 0, toFile && !error);
  CHECK_EQUAL(prerunParameterStoreGetNumParameters(store), toFile || error ? 0 : 3);
  prerunParameterStoreDestroy(store);
  mlirModuleDestroy(module);
}

int main(void) {
  MlirContext context = createTestContext();
  MlirLocation location = mlirLocationUnknownGet(context);
  mlirContextSetAllowUnregisteredDialects(context, true);
  CHECK_SUCCEEDS(prerunOpDescriptorRegister(&liar));
  static float data[3][WIDTH * WIDTH];
  PrerunParameterStore weights = prerunParameterStoreCreate();
  for (int w = 0; w < 3; ++w) {
    for (int i = 0; i < WIDTH * WIDTH; ++i)
      data[w][i] = 0.3F * sinf((float)(i * i + w));
    PrerunTensor tensor = prerunTensorGet(PRERUN_FLOAT32, 2, (int64_t[]){WIDTH, WIDTH}, data[w]);
    CHECK_SUCCEEDS(prerunParameterStoreAddTensor(weights, mlirStringRefCreate(&"abc"[w], 1),
                                                 &tensor, NULL, NULL, location));
  }
  for (int toFile = 0; toFile < 2; ++toFile) {
    fault = 0;
    run(context, weights, "true", toFile, NULL);
    CHECK(found.difference == 0 && found.bound == 0 && found.magnitude > 0.5);
    CHECK_TEXT(found.name, "main");
    run(context, weights, "false", toFile, NULL);
    CHECK(0 < found.difference && found.difference <= found.bound && found.bound < 1e-4);
    CHECK(strcmp(cause.kind, "absorbed") == 0);
    CHECK_EQUAL(cause.count, 1);
    // One weight of the thousand is off.
    fault = 1e-5F;
    run(context, weights, "true", toFile, "although every rewrite was exact");
    fault = 1e-2F;
    run(context, weights, "false", toFile, "check failed: result 0 of @main differs by up to");
  }
  prerunParameterStoreDestroy(weights);
  mlirContextDestroy(context);
  return finishChecks();
}
