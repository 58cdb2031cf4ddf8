// RUN: rm -rf %t && mkdir %t && cd %t && test-embedded_exports
// What only an embedder meets: exports in a store, keys that repeat in a context, and the module of
// a run that has failed.

#include "mlir-c/BuiltinAttributes.h"
#include "support/embedding.h"

enum { COUNT = 512 };
static float first[COUNT], second[COUNT];
static double wide[COUNT];
static MlirContext context;
static MlirLocation location;

#define RETURNING(KEY)                                                                             \
  "func.func @main() -> tensor<512xf32> {\n"                                                       \
  "  %0 = arith.constant dense_resource<" KEY "> : tensor<512xf32>\n"                              \
  "  return %0 : tensor<512xf32>\n"                                                                \
  "}"
#define LOADING(NAME)                                                                              \
  "ml_program.global private @" NAME "(#ml_program.extern) : tensor<512xf32>\n"                    \
  "func.func @main() -> tensor<512xf32> {\n"                                                       \
  "  %0 = ml_program.global_load_const @" NAME " : tensor<512xf32>\n"                              \
  "  return %0 : tensor<512xf32>\n"                                                                \
  "}"

static PrerunParameterStore with(PrerunParameterStore store, const char *name, void *data) {
  PrerunTensor tensor =
      prerunTensorGet(data == wide ? PRERUN_FLOAT64 : PRERUN_FLOAT32, 1, (int64_t[]){COUNT}, data);
  CHECK_SUCCEEDS(prerunParameterStoreAddTensor(store, text(name), &tensor, NULL, NULL, location));
  return store;
}

/// The value of the constant that @main starts with.
static MlirAttribute firstConstant(MlirModule module) {
  MlirOperation function = mlirBlockGetFirstOperation(mlirModuleGetBody(module));
  MlirBlock body = mlirRegionGetFirstBlock(mlirOperationGetRegion(function, 0));
  return mlirOperationGetAttributeByName(mlirBlockGetFirstOperation(body), text("value"));
}

static MlirLogicalResult runOnCopy(const char *pass, PrerunPassConfig config, MlirModule module) {
  MlirModule copy = mlirModuleFromOperation(mlirOperationClone(mlirModuleGetOperation(module)));
  MlirLogicalResult result = runPass(pass, &config, copy);
  mlirModuleDestroy(copy);
  return result;
}

static PrerunPassConfig reading(PrerunPassOption *option) {
  return (PrerunPassConfig){.options = option, .numOptions = 1};
}

static MlirModule exportTo(PrerunParameterStore exported, const char *model, const char *name,
                           void *data) {
  PrerunPassConfig config = {.parameters = with(prerunParameterStoreCreate(), name, data),
                             .exported = exported};
  MlirModule module = parseModule(context, model);
  CHECK_SUCCEEDS(runPass("prerun", &config, module));
  prerunParameterStoreDestroy(config.parameters);
  return module;
}

static void testStoreIsTiedToItsModules(void) {
  PrerunParameterStore both = prerunParameterStoreCreate(), other = prerunParameterStoreCreate();
  MlirModule modules[] = {exportTo(both, LOADING("a"), "a", first),
                          exportTo(both, LOADING("b"), "b", first),
                          exportTo(other, LOADING("a"), "a", second)};
  CHECK_SUCCEEDS(prerunParameterStoreSave(both, text("both.safetensors"), PRERUN_DEFAULT_SHARD_SIZE,
                                          location));
  PrerunParameterStore loaded = prerunParameterStoreCreate();
  CHECK_SUCCEEDS(prerunParameterStoreAddFile(loaded, text("both.safetensors"), location));
  PrerunPassOption file = {"parameters", "both.safetensors"};
  for (int i = 0; i < 2; ++i) {
    CHECK_SUCCEEDS(runOnCopy("prerun-lower-parameters", reading(&file), modules[i]));
    CHECK_SUCCEEDS(runOnCopy("prerun", (PrerunPassConfig){.parameters = both}, modules[i]));
    CHECK_SUCCEEDS(runOnCopy("prerun", (PrerunPassConfig){.parameters = loaded}, modules[i]));
  }
  const char *refusal = "is not this module's export";
  CHECK_FAILS(runOnCopy("prerun-lower-parameters", reading(&file), modules[2]), refusal);
  CHECK_FAILS(runOnCopy("prerun", (PrerunPassConfig){.parameters = both}, modules[2]), refusal);
  CHECK_FAILS(runOnCopy("prerun", (PrerunPassConfig){.parameters = loaded}, modules[2]), refusal);
  for (int i = 0; i < 3; ++i)
    mlirModuleDestroy(modules[i]);
  prerunParameterStoreDestroy(loaded);
  prerunParameterStoreDestroy(other);
  prerunParameterStoreDestroy(both);
}

static void testOverlayInAStore(void) {
  PrerunPassOption overlay = {"overlay", "true"};
  PrerunPassConfig config = reading(&overlay);
  config.parameters = with(prerunParameterStoreCreate(), "a", wide);
  config.exported = prerunParameterStoreCreate();
  MlirModule module = parseModule(context, LOADING("a"));
  CHECK_SUCCEEDS(runPass("prerun", &config, module));
  PrerunPassConfig again = {.parameters = with(config.exported, "a", wide)};
  CHECK_SUCCEEDS(runOnCopy("prerun", again, module));
  prerunParameterStoreDestroy(config.parameters);
  CHECK_SUCCEEDS(prerunParameterStoreSave(config.exported, text("whole.safetensors"),
                                          PRERUN_DEFAULT_SHARD_SIZE, location));
  CHECK_SUCCEEDS(runOnCopy("prerun-lower-parameters",
                           reading(&(PrerunPassOption){"parameters", "whole.safetensors"}),
                           module));
  prerunParameterStoreDestroy(config.exported);
  mlirModuleDestroy(module);
}

static void testRenumberedKey(void) {
  PrerunPassConfig config = {
      .parameters = with(with(prerunParameterStoreCreate(), "net.w", first), "net.w_1", second)};
  MlirModule once = parseModule(context, RETURNING("w")),
             twice = parseModule(context, RETURNING("w"));
  CHECK_SUCCEEDS(runPass("prerun", &config, once));
  CHECK_FAILS(runPass("prerun", &config, twice), "rename=w_1:net.w or rename=w_1:net.w_1");
  config.options = &(PrerunPassOption){"rename", "w_1:net.w"};
  config.numOptions = 1;
  if (CHECK_SUCCEEDS(runPass("prerun", &config, twice)))
    CHECK(mlirDenseFloatResourceElementsAttrGetValue(firstConstant(twice), 7) == first[7]);
  mlirModuleDestroy(twice);
  mlirModuleDestroy(once);
  prerunParameterStoreDestroy(config.parameters);
}

static void testFailedRunKeepsConvertedWeights(void) {
  // The export's name is taken.
  PrerunPassConfig config = {.parameters = with(prerunParameterStoreCreate(), "v", wide),
                             .exported = with(prerunParameterStoreCreate(), "v", first)};
  MlirModule module = parseModule(context, RETURNING("v"));
  CHECK_FAILS(runPass("prerun", &config, module), "already in the store");
  prerunParameterStoreDestroy(config.parameters);
  prerunParameterStoreDestroy(config.exported);
  CHECK(mlirDenseFloatResourceElementsAttrGetValue(firstConstant(module), 7) == 7);
  mlirModuleDestroy(module);
}

int main(void) {
  for (int i = 0; i < COUNT; ++i) {
    wide[i] = first[i] = (float)i;
    second[i] = (float)-i;
  }
  context = createTestContext();
  location = mlirLocationUnknownGet(context);
  testStoreIsTiedToItsModules();
  testOverlayInAStore();
  testRenumberedKey();
  testFailedRunKeepsConvertedWeights();
  mlirContextDestroy(context);
  return finishChecks();
}
