// An embedder's op counts as a view if its descriptor says so.
// RUN: test-described_view

#include "prerun-c/OpDescriptor.h"
#include "support/embedding.h"

static MlirLogicalResult copyInput(MlirOperation op, const PrerunArgument *arguments,
                                   PrerunArgument *outputs) {
  (void)op;
  size_t count = (size_t)prerunTensorGetNumElements(&outputs[0].tensor);
  memcpy(outputs[0].tensor.data, arguments[0].tensor.data, count * sizeof(float));
  return mlirLogicalResultSuccess();
}

static const PrerunOpInputInfo input = {.name = "x", .typeName = "tensor"};
static const PrerunOpOutputInfo viewOutput = {.name = "y", .typeName = "tensor", .viewOf = "x"};
static const PrerunOpOutputInfo copyOutput = {.name = "y", .typeName = "tensor"};
static const char *const parameters[] = {"x", NULL};
static const PrerunOpDescriptor ops[] = {
    {"acme.view", &input, 1, &viewOutput, 1,
     .runTime = {.kernel = copyInput, .kernelParameters = parameters}},
    {"acme.copy", &input, 1, &copyOutput, 1,
     .runTime = {.kernel = copyInput, .kernelParameters = parameters}}};

/// The two ops differ only in `viewOf`. A view of a weight costs a call nothing, so it is not
/// hoisted.
static const char model[] =
    "ml_program.global private @w(#ml_program.extern<tensor<64xf32>>) : tensor<64xf32>\n"
    "func.func @main(%x: tensor<64xf32>) -> tensor<64xf32> {\n"
    "  %w = ml_program.global_load_const @w : tensor<64xf32>\n"
    "  %view = \"acme.view\"(%w) : (tensor<64xf32>) -> tensor<64xf32>\n"
    "  %copy = \"acme.copy\"(%w) : (tensor<64xf32>) -> tensor<64xf32>\n"
    "  %a = arith.addf %x, %view : tensor<64xf32>\n"
    "  %b = arith.mulf %a, %copy : tensor<64xf32>\n"
    "  return %b : tensor<64xf32>\n"
    "}";

int main(void) {
  MlirContext context = createTestContext();
  mlirContextSetAllowUnregisteredDialects(context, true);
  CHECK_SUCCEEDS(prerunOpDescriptorRegister(&ops[0]));
  CHECK_SUCCEEDS(prerunOpDescriptorRegister(&ops[1]));
  MlirModule module = parseModule(context, model);
  CHECK_SUCCEEDS(runPass("prerun-hoist", &(PrerunPassConfig){0}, module));

  static CheckText printed;
  mlirOperationPrint(mlirModuleGetOperation(module), appendCheckText, &printed);
  CHECK(strstr(printed.data, "acme.copy") != NULL);
  const char *start = strstr(printed.data, "func.func @main(");
  if (CHECK(start != NULL)) {
    const char *end = strstr(start, "return");
    const char *view = strstr(start, "acme.view"), *copy = strstr(start, "acme.copy");
    CHECK(view && view < end);
    CHECK(!copy || copy > end);
  }
  mlirModuleDestroy(module);
  mlirContextDestroy(context);
  return finishChecks();
}
