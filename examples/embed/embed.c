// A compiler in miniature. It has a dialect of two ops and weights in memory, lets Prerun fold
// those ops and a transpose, and reads the result back. One op has a kernel, and the other a
// lowering.

#include "mlir-c/Dialect/Func.h"
#include "mlir-c/Dialect/Linalg.h"
#include "prerun-c/DLPack.h"
#include "prerun-c/Dialect.h"
#include "prerun-c/Passes.h"

#include <stdio.h>
#include <stdlib.h>

#define TEXT mlirStringRefCreateFromCString

static MlirLogicalResult square(MlirOperation op, const PrerunArgument *arguments,
                                PrerunArgument *outputs) {
  (void)op;
  const PrerunTensor *x = &arguments[0].tensor, *y = &outputs[0].tensor;
  int64_t count = prerunTensorGetNumElements(x);
  if (x->dataType != PRERUN_FLOAT32 || y->dataType != PRERUN_FLOAT32 ||
      prerunTensorGetNumElements(y) != count)
    return mlirLogicalResultFailure();
  const float *in = x->data;
  float *out = y->data;
  for (int64_t i = 0; i < count; ++i)
    out[i] = in[i] * in[i];
  return mlirLogicalResultSuccess();
}

static const PrerunOpInputInfo input = {.name = "x", .typeName = "tensor"};
static const PrerunOpOutputInfo output = {.name = "y", .typeName = "tensor"};
static const PrerunOpDescriptor ops[] = {
    {.name = "toy.square",
     .inputs = &input,
     .numInputs = 1,
     .outputs = &output,
     .numOutputs = 1,
     .runTime = {.kernel = square, .kernelParameters = (const char *const[]){"x", NULL}}},
    {.name = "toy.twice", .inputs = &input, .numInputs = 1, .outputs = &output, .numOutputs = 1}};
static const PrerunDialectDescriptor toy = {.name = "toy", .ops = ops, .numOps = 2};

/// Turns toy.twice into a sum. A real compiler would run the passes that it has for this.
static MlirWalkResult lowerTwice(MlirOperation op, void *userData) {
  (void)userData;
  if (!mlirStringRefEqual(mlirIdentifierStr(mlirOperationGetName(op)), TEXT("toy.twice")))
    return MlirWalkResultAdvance;
  MlirValue x = mlirOperationGetOperand(op, 0);
  MlirOperationState state =
      mlirOperationStateGet(TEXT("arith.addf"), mlirOperationGetLocation(op));
  mlirOperationStateAddOperands(&state, 2, (MlirValue[]){x, x});
  mlirOperationStateEnableResultTypeInference(&state);
  MlirOperation sum = mlirOperationCreate(&state);
  mlirBlockInsertOwnedOperationBefore(mlirOperationGetBlock(op), op, sum);
  mlirValueReplaceAllUsesOfWith(mlirOperationGetResult(op, 0), mlirOperationGetResult(sum, 0));
  mlirOperationDestroy(op);
  return MlirWalkResultAdvance;
}

static MlirModule lowerToy(MlirModule scratch, void *userData) {
  mlirOperationWalk(mlirModuleGetOperation(scratch), lowerTwice, userData, MlirWalkPostOrder);
  return scratch;
}

enum { ROWS = 16, COLUMNS = 32 };

static const char model[] =
    "func.func @main(%x: tensor<32x16xf32>, %w: tensor<16x32xf32> {prerun.param = \"w\"})\n"
    "    -> tensor<32x16xf32> {\n"
    "  %squares = toy.square %w : tensor<16x32xf32> -> tensor<16x32xf32>\n"
    "  %doubled = toy.twice %squares : tensor<16x32xf32> -> tensor<16x32xf32>\n"
    "  %empty = tensor.empty() : tensor<32x16xf32>\n"
    "  %turned = linalg.transpose ins(%doubled : tensor<16x32xf32>)\n"
    "    outs(%empty : tensor<32x16xf32>) permutation = [1, 0]\n"
    "  %y = arith.addf %x, %turned : tensor<32x16xf32>\n"
    "  return %y : tensor<32x16xf32>\n"
    "}";

/// MLIR has printed the error by then.
static void require(bool succeeded) {
  if (!succeeded)
    exit(EXIT_FAILURE);
}

static void print(MlirStringRef text, void *file) { fwrite(text.data, 1, text.length, file); }

static void printReport(PrerunReport report, void *file) {
  for (intptr_t i = 0; i < prerunReportGetNumEntries(report); ++i) {
    PrerunReportEntry entry = prerunReportGetEntry(report, i);
    fprintf(file, "%.*s %s\n", (int)entry.opName.length, entry.opName.data, entry.outcome);
  }
}

/// The store reads `weights` where they are.
static PrerunParameterStore lendWeights(MlirLocation location) {
  static float weights[ROWS * COLUMNS];
  static int64_t shape[] = {ROWS, COLUMNS};
  static DLManagedTensor tensor = {.dl_tensor = {.data = weights,
                                                 .device = {kDLCPU, 0},
                                                 .ndim = 2,
                                                 .dtype = {kDLFloat, 32, 1},
                                                 .shape = shape}};
  for (int i = 0; i < ROWS * COLUMNS; ++i)
    weights[i] = (float)i;
  PrerunParameterStore store = prerunParameterStoreCreate();
  require(mlirLogicalResultIsSuccess(
      prerunParameterStoreAddDLPack(store, TEXT("w"), &tensor, location)));
  return store;
}

static void fold(MlirModule module, PrerunParameterStore parameters, PrerunParameterStore results) {
  MlirOperation op = mlirModuleGetOperation(module);
  PrerunPassConfig config = {.options = &(PrerunPassOption){"max-growth", "1MiB"},
                             .numOptions = 1,
                             .parameters = parameters,
                             .exported = results,
                             .onReport = printReport,
                             .userData = stdout,
                             .lowerings = &(PrerunLowering){"toy", lowerToy, NULL},
                             .numLowerings = 1};
  MlirPass pass = prerunPassCreate(TEXT("prerun"), &config, mlirOperationGetLocation(op));
  require(pass.ptr != NULL);
  MlirPassManager manager = mlirPassManagerCreate(mlirModuleGetContext(module));
  mlirPassManagerAddOwnedPass(manager, pass);
  require(mlirLogicalResultIsSuccess(mlirPassManagerRunOnOp(manager, op)));
  mlirPassManagerDestroy(manager);
}

static void printResults(PrerunParameterStore results, MlirLocation location) {
  for (intptr_t i = 0; i < prerunParameterStoreGetNumParameters(results); ++i) {
    MlirStringRef name = prerunParameterStoreGetName(results, i);
    DLManagedTensor *tensor = prerunParameterStoreGetDLPack(results, name, location);
    require(tensor != NULL);
    const float *data = tensor->dl_tensor.data;
    printf("%.*s = %g, %g, %g, ...\n", (int)name.length, name.data, data[0], data[1], data[2]);
    tensor->deleter(tensor);
  }
}

int main(void) {
  MlirContext context = mlirContextCreate();
  MlirLocation location = mlirLocationUnknownGet(context);
  mlirDialectHandleLoadDialect(mlirGetDialectHandle__func__(), context);
  // It brings arith and tensor along.
  mlirDialectHandleLoadDialect(mlirGetDialectHandle__linalg__(), context);
  require(!mlirDialectIsNull(prerunDialectLoad(&toy, context)));
  MlirModule module = mlirModuleCreateParse(context, TEXT(model));
  require(!mlirModuleIsNull(module));

  PrerunParameterStore parameters = lendWeights(location), results = prerunParameterStoreCreate();
  fold(module, parameters, results);
  mlirOperationPrint(mlirModuleGetOperation(module), print, stdout);
  printResults(results, location);

  prerunParameterStoreDestroy(results);
  prerunParameterStoreDestroy(parameters);
  mlirModuleDestroy(module);
  mlirContextDestroy(context);
  return EXIT_SUCCESS;
}
