// An op of a dialect that Prerun did not make folds once its descriptor is registered.
// RUN: test-foreign_op

#include "mlir-c/BuiltinAttributes.h"
#include "prerun-c/OpDescriptor.h"
#include "support/embedding.h"

/// Running sums that begin at `start`. Fails on a negative element.
static MlirLogicalResult runningSums(MlirOperation op, const PrerunArgument *arguments,
                                     PrerunArgument *outputs) {
  (void)op;
  const int32_t *x = arguments[0].tensor.data;
  int32_t *sums = outputs[0].tensor.data;
  int32_t sum = (int32_t)mlirIntegerAttrGetValueInt(arguments[1].attribute);
  for (int64_t i = 0; i < prerunTensorGetNumElements(&arguments[0].tensor); ++i) {
    if (x[i] < 0)
      return mlirLogicalResultFailure();
    sums[i] = sum += x[i];
  }
  return mlirLogicalResultSuccess();
}

static MlirLogicalResult typeOfInput(MlirOperation op, const PrerunArgument *arguments,
                                     PrerunArgument *outputs) {
  (void)op;
  outputs[0].type = arguments[0].type;
  return mlirLogicalResultSuccess();
}

static const PrerunOpDescriptor scan = {
    .name = "acme.scan",
    .inputs = &(PrerunOpInputInfo){.name = "x", .typeName = "tensor"},
    .numInputs = 1,
    .outputs = &(PrerunOpOutputInfo){.name = "sums", .typeName = "tensor"},
    .numOutputs = 1,
    .attributes = &(PrerunOpAttributeInfo){"start", "scalar", PRERUN_INT32},
    .numAttributes = 1,
    .runTime = {typeOfInput, (const char *const[]){"x", NULL}, runningSums,
                (const char *const[]){"x", "start", NULL}}};

/// The kernel gets a lazy view and a splat as plain memory, and stock ops go on from its result.
static const char model[] =
    "func.func @main() -> (tensor<3xi32>, tensor<?xi32>, tensor<3xi32>) {\n"
    "  %w = arith.constant dense<[1, -1, 2, -1, 3]> : tensor<5xi32>\n"
    "  %odd = tensor.extract_slice %w[0] [3] [2] : tensor<5xi32> to tensor<3xi32>\n"
    "  %a = \"acme.scan\"(%odd) {start = 10 : i32} : (tensor<3xi32>) -> tensor<3xi32>\n"
    "  %twice = arith.addi %a, %a : tensor<3xi32>\n"
    "  %ones = arith.constant dense<1> : tensor<4xi32>\n"
    "  %b = \"acme.scan\"(%ones) {start = 0 : i32} : (tensor<4xi32>) -> tensor<?xi32>\n"
    "  %bad = tensor.extract_slice %w[0] [3] [1] : tensor<5xi32> to tensor<3xi32>\n"
    "  %c = \"acme.scan\"(%bad) {start = 7 : i32} : (tensor<3xi32>) -> tensor<3xi32>\n"
    "  return %twice, %b, %c : tensor<3xi32>, tensor<?xi32>, tensor<3xi32>\n"
    "}";

static const char *folded(MlirContext context) {
  static CheckText printed;
  printed.length = 0;
  MlirModule module = parseModule(context, model);
  CHECK_SUCCEEDS(runPass("prerun", &(PrerunPassConfig){0}, module));
  mlirOperationPrint(mlirModuleGetOperation(module), appendCheckText, &printed);
  mlirModuleDestroy(module);
  return printed.data;
}

int main(void) {
  MlirContext context = createTestContext();
  mlirContextSetAllowUnregisteredDialects(context, true);
  const char *before = folded(context);
  CHECK(strstr(before, "start = 10") && strstr(before, "start = 0"));

  CHECK_SUCCEEDS(prerunOpDescriptorRegister(&scan));
  const char *after = folded(context);
  CHECK(strstr(after, "dense<[22, 26, 32]>") && !strstr(after, "start = 10"));
  CHECK(strstr(after, "dense<[1, 2, 3, 4]>") && !strstr(after, "start = 0"));
  CHECK(strstr(after, "dense<[1, -1, 2]>") && strstr(after, "start = 7"));
  mlirContextDestroy(context);
  return finishChecks();
}
