// An embedder's dialect, in which every field of a descriptor plays a part.
// RUN: test-own_dialect

#include "mlir-c/BuiltinAttributes.h"
#include "mlir-c/BuiltinTypes.h"
#include "mlir-c/Pass.h"
#include "prerun-c/Dialect.h"
#include "prerun-c/Passes.h"
#include "support/check.h"

/// y = x * factor + bias, with the sum of y on the side. Receives factor, x and bias.
static MlirLogicalResult scale(MlirOperation op, const PrerunArgument *arguments,
                               PrerunArgument *outputs) {
  const float *factor = arguments[0].tensor.data, *x = arguments[1].tensor.data;
  const float *bias = arguments[2].tensor.data;
  float *y = outputs[0].tensor.data, sum = 0;
  for (int64_t i = 0; i < prerunTensorGetNumElements(&outputs[0].tensor); ++i)
    sum += y[i] = x[i] * *factor + (bias ? *bias : 0);
  if (mlirOperationGetNumResults(op) == 2)
    *(float *)outputs[1].tensor.data = sum;
  return mlirLogicalResultSuccess();
}

static MlirLogicalResult sameType(MlirOperation op, const PrerunArgument *arguments,
                                  PrerunArgument *outputs) {
  (void)op;
  outputs[0].type = arguments[0].type;
  return mlirLogicalResultSuccess();
}

/// The number of elements, in units of an attribute.
static MlirLogicalResult count(MlirOperation op, const PrerunArgument *arguments,
                               PrerunArgument *outputs) {
  (void)op;
  *(int64_t *)outputs[0].tensor.data = prerunTensorGetNumElements(&arguments[0].tensor) /
                                       mlirIntegerAttrGetValueInt(arguments[1].attribute);
  return mlirLogicalResultSuccess();
}

static const PrerunOpInputInfo scaleInputs[] = {
    {.name = "x", .typeName = "tensor"},
    {.name = "factor", .typeName = "f32", .isMutableAttribute = true},
    {.name = "bias", .typeName = "f32", .optional = true}};
static const PrerunOpOutputInfo scaleOutputs[] = {
    {.name = "y", .typeName = "tensor"},
    {.name = "sum", .typeName = "f32", .optional = true, .intermediate = true}};
static const PrerunOpInputInfo countInput = {
    .name = "x", .typeName = "tensor", .noNeedBuffer = true};
static const PrerunOpOutputInfo countOutput = {.name = "count", .typeName = "i64"};
static const PrerunOpAttributeInfo unit = {"unit", "scalar", PRERUN_INT32};
static const PrerunOpInputInfo waitInput = {
    .name = "after", .typeName = "!demo.token", .optional = true};
static const PrerunOpOutputInfo waitOutput = {.name = "done", .typeName = "!demo.token"};

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})
static const PrerunOpDescriptor ops[] = {
    {"demo.scale", scaleInputs, 3, scaleOutputs, 2,
     .runTime = {sameType, NAMES("x"), scale, NAMES("factor", "x", "bias")}},
    {"demo.count", &countInput, 1, &countOutput, 1, &unit, 1,
     .runTime = {.kernel = count, .kernelParameters = NAMES("x", "unit")}},
    {"demo.wait", &waitInput, 1, &waitOutput, 1, .summary = "Waits."}};
static const PrerunTypeDescriptor token = {"token", "An order"};
static const PrerunDialectDescriptor demo = {
    .name = "demo", .types = &token, .numTypes = 1, .ops = ops, .numOps = 3};

static const char *print(MlirModule module) {
  static CheckText printed;
  printed.length = 0;
  mlirOperationPrint(mlirModuleGetOperation(module), appendCheckText, &printed);
  return printed.data;
}

static void checkHas(const char *all, const char *part) {
  if (!CHECK(strstr(all, part) != NULL))
    fprintf(stderr, "  no '%s' in:\n%s", part, all);
}

/// The module after a pipeline, which must print as it parses.
static const char *after(MlirContext context, const char *pipeline, const char *source) {
  MlirModule module = parseModule(context, source);
  MlirPassManager manager = mlirPassManagerCreate(context);
  CHECK(mlirLogicalResultIsSuccess(
      mlirOpPassManagerAddPipeline(mlirPassManagerGetAsOpPassManager(manager), text(pipeline),
                                   appendCheckText, &checkDiagnostics)));
  CHECK(
      mlirLogicalResultIsSuccess(mlirPassManagerRunOnOp(manager, mlirModuleGetOperation(module))));
  MlirModule again = parseModule(context, print(module));
  const char *printed = print(again);
  mlirModuleDestroy(again);
  mlirModuleDestroy(module);
  mlirPassManagerDestroy(manager);
  return printed;
}

static void checkSyntax(MlirContext context) {
  static const char source[] =
      "module {\n"
      "  func.func @f(%arg0: tensor<2xf32>, %arg1: f32) {\n"
      "    %0 = demo.scale %arg0, %arg1 : tensor<2xf32> -> tensor<?xf32>\n"
      "    %1:2 = demo.scale %arg0, 2.500000e+00, %arg1 : tensor<2xf32> -> tensor<2xf32>\n"
      "    %2 = demo.count %arg0 {unit = 2 : i32} : tensor<2xf32>\n"
      "    %3 = demo.wait()\n"
      "    %4 = demo.wait(%3)\n"
      "    return\n"
      "  }\n"
      "}\n";
  CHECK_TEXT(text(after(context, "symbol-dce", source)), source);
  CHECK(mlirTypeIsNull(mlirTypeParseGet(context, text("!demo.ticket"))));
  CHECK_ERROR("unknown demo type: ticket");
}

static const char foldable[] =
    "func.func @f(%x: tensor<3x4xf32>) -> (tensor<2xf32>, tensor<2xf32>, f32, i64) {\n"
    "  %ones = arith.constant dense<1.0> : tensor<2xf32>\n"
    "  %bias = arith.constant 0.5 : f32\n"
    "  %a = demo.scale %ones, 3.0 : tensor<2xf32> -> tensor<2xf32>\n"
    "  %b:2 = demo.scale %a, %bias, %bias : tensor<2xf32> -> tensor<2xf32>\n"
    "  %n = demo.count %x {unit = 2 : i32} : tensor<3x4xf32>\n"
    "  %unused = demo.wait()\n"
    "  return %a, %b#0, %b#1, %n : tensor<2xf32>, tensor<2xf32>, f32, i64\n"
    "}";

static const char shapeWithoutDataType[] =
    "func.func @f(%x: tensor<2x5xi128>) -> i64 {\n"
    "  %n = demo.count %x {unit = 2 : i32} : tensor<2x5xi128>\n"
    "  return %n : i64\n"
    "}";

static void checkFolding(MlirContext context, const char *pipeline) {
  const char *folded = after(context, pipeline, foldable);
  checkHas(folded, "dense<3.000000e+00> : tensor<2xf32>");
  checkHas(folded, "dense<2.000000e+00> : tensor<2xf32>");
  checkHas(folded, "arith.constant 4.000000e+00 : f32");
  checkHas(folded, "arith.constant 6 : i64");
  checkHas(folded, "demo.wait()");
  CHECK(!strstr(folded, "demo.scale") && !strstr(folded, "demo.count"));
  checkHas(after(context, pipeline, shapeWithoutDataType), "arith.constant 5 : i64");
}

static void checkRefinement(MlirContext context) {
  const char *refined = after(context, "ts-refine-shapes{input-shapes=8}",
                              "func.func @f(%x: tensor<?xf32>) -> (tensor<*xf32>, i64) {\n"
                              "  %y = demo.scale %x, 3.0 : tensor<?xf32> -> tensor<*xf32>\n"
                              "  %n = demo.count %y {unit = 2 : i32} : tensor<*xf32>\n"
                              "  return %y, %n : tensor<*xf32>, i64\n"
                              "}");
  checkHas(refined, "tensor<8xf32> -> tensor<8xf32>");
  checkHas(refined, "arith.constant 4 : i64");
}

static void checkBuilder(MlirContext context) {
  MlirLocation location = mlirLocationUnknownGet(context);
  MlirModule module = parseModule(context, "%0 = tensor.empty() : tensor<2xf32>");
  MlirValue x = mlirOperationGetResult(mlirBlockGetFirstOperation(mlirModuleGetBody(module)), 0);
  MlirRewriterBase builder = mlirIRRewriterCreate(context);
  mlirRewriterBaseSetInsertionPointToEnd(builder, mlirModuleGetBody(module));
  PrerunOpInput inputs[3] = {{.value = x}, {.attribute = parseAttribute(context, "2.0 : f32")}};
  MlirType types[2] = {parseType(context, "tensor<*xf32>"), mlirF32TypeGet(context)};
  MlirValue results[2];
#define BUILD(name, resultTypes)                                                                   \
  prerunDialectBuildOp(&demo, builder, location, text(name), inputs, NULL, resultTypes, results)

  CHECK_EQUAL(BUILD("demo.scale", types), 1);
  CHECK_EQUAL(mlirOpResultGetResultNumber(results[0]), 0);
  types[1].ptr = NULL;
  CHECK_EQUAL(BUILD("demo.scale", types), 1);
  CHECK_EQUAL(BUILD("demo.scale", NULL), -1);
  CHECK_ERROR("needs the type of output 'y'");
  CHECK_EQUAL(BUILD("demo.shift", types), -1);
  CHECK_ERROR("dialect 'demo' has no op 'demo.shift'");
  inputs[2].attribute = inputs[1].attribute;
  CHECK_EQUAL(BUILD("demo.scale", types), -1);
  CHECK_ERROR("takes input 'bias' as a value only");
  inputs[1].attribute.ptr = NULL;
  inputs[2].value = x;
  CHECK_EQUAL(BUILD("demo.scale", types), -1);
  CHECK_ERROR("needs input 'factor'");
  CHECK_TEXT(text(print(module)),
             "module {\n"
             "  %0 = tensor.empty() : tensor<2xf32>\n"
             "  %1:2 = demo.scale %0, 2.000000e+00 : tensor<2xf32> -> tensor<2xf32>\n"
             "  %2 = demo.scale %0, 2.000000e+00 : tensor<2xf32> -> tensor<2xf32>\n"
             "}\n");
  mlirIRRewriterDestroy(builder);
  mlirModuleDestroy(module);
}

static void checkReference(void) {
  static CheckText page;
  prerunDialectPrintReference(&demo, appendCheckText, &page);
  checkHas(page.data, "%y, %sum = demo.scale %x, %factor, %bias : type(%x) -> type(%y)\n");
  checkHas(page.data, "| `sum` | optional intermediate output | `f32` |\n");
  checkHas(page.data, "%count = demo.count %x {unit = ...} : type(%x)\n");
  checkHas(page.data, "demo.wait(%after)\n\nWaits.\n\nHas an effect");
}

static void checkRefusedTables(MlirContext context) {
  static const PrerunOpInputInfo optionalFirst[] = {{.name = "a", .optional = true}, {.name = "b"}};
  static const PrerunOpAttributeInfo oddKind = {.name = "a", .typeName = "matrix"};
  static const PrerunOpOutputInfo viewOfNothing = {.name = "a", .viewOf = "b"};
  static const char *const missing[] = {"a", NULL};
  static const PrerunOpDescriptor refused[] = {
      {.name = "other.op"},
      {.name = "bad.op", .inputs = optionalFirst, .numInputs = 2},
      {.name = "bad.op", .attributes = &oddKind, .numAttributes = 1},
      {.name = "bad.op", .outputs = &viewOfNothing, .numOutputs = 1},
      {.name = "bad.op", .runTime.kernelParameters = missing},
      {.name = "bad.op", .isConstant = true}};
  for (size_t i = 0; i < sizeof refused / sizeof *refused; ++i) {
    PrerunDialectDescriptor bad = {.name = "bad", .ops = &refused[i], .numOps = 1};
    CHECK(mlirDialectIsNull(prerunDialectLoad(&bad, context)));
  }
  static const PrerunDialectDescriptor taken = {.name = "arith"};
  CHECK(mlirDialectIsNull(prerunDialectLoad(&taken, context)));
  static const PrerunOpDescriptor twin = {.name = "demo.wait"};
  CHECK(mlirLogicalResultIsFailure(prerunOpDescriptorRegister(&twin)));
  CHECK(mlirLogicalResultIsSuccess(prerunOpDescriptorRegister(&ops[2])));
}

int main(void) {
  mlirRegisterAllPasses();
  prerunRegisterPasses();
  MlirContext context = createTestContext();
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  CHECK(mlirLogicalResultIsSuccess(prerunDialectInsert(&demo, registry)));
  mlirContextAppendDialectRegistry(context, registry);
  mlirDialectRegistryDestroy(registry);

  checkSyntax(context);
  checkFolding(context, "canonicalize");
  checkFolding(context, "prerun-fold");
  checkRefinement(context);
  checkBuilder(context);
  checkReference();
  checkRefusedTables(context);
  mlirContextDestroy(context);
  return finishChecks();
}
