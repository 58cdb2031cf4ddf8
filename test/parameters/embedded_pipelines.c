// RUN: rm -rf %t && mkdir %t && cd %t && test-embedded_pipelines
// An embedder's passes keep off one another's files, and the C API refuses other formats.

#include "support/embedding.h"
#include "support/files.h"

#define OPTIONS(...)                                                                               \
  &(PrerunPassConfig){.options = (PrerunPassOption[]){__VA_ARGS__},                                \
                      .numOptions =                                                                \
                          sizeof((PrerunPassOption[]){__VA_ARGS__}) / sizeof(PrerunPassOption)}

static MlirContext context;
static MlirLocation location;
static Weights weights;

static MlirPassManager createPipeline(const PrerunPassConfig *first,
                                      const PrerunPassConfig *second) {
  MlirPassManager manager = mlirPassManagerCreate(context);
  mlirPassManagerAddOwnedPass(manager, prerunPassCreate(text("prerun-fold"), first, location));
  mlirPassManagerAddOwnedPass(manager, prerunPassCreate(text("prerun-fold"), second, location));
  return manager;
}

static MlirLogicalResult run(MlirPassManager manager) {
  MlirModule module = parseModule(context, embeddedModel);
  MlirLogicalResult result = mlirPassManagerRunOnOp(manager, mlirModuleGetOperation(module));
  mlirModuleDestroy(module);
  return result;
}

static void checkRefused(const PrerunPassConfig *first, const PrerunPassConfig *second) {
  MlirPassManager manager = createPipeline(first, second);
  CHECK_FAILS(run(manager), "would overwrite an input");
  mlirPassManagerDestroy(manager);

  CHECK_TEXT(listFolder(), "w-00001-of-00001.safetensors w.index.json ");
  PrerunParameterStore store = prerunParameterStoreCreate();
  PrerunTensor tensor;
  CHECK_SUCCEEDS(prerunParameterStoreAddFile(store, text("w.index.json"), location));
  CHECK(prerunParameterStoreLookup(store, text("w"), &tensor) &&
        memcmp(tensor.data, (const char *)weights.data, sizeof weights.data) == 0);
  prerunParameterStoreDestroy(store);
}

static void checkConflicts(void) {
  checkRefused(OPTIONS({"parameters", "w.index.json"}), OPTIONS({"export", "w.index.json"}));
  checkRefused(OPTIONS({"report", "w.index.json"}), OPTIONS({"parameters", "w.index.json"}));
  PrerunPassConfig fromStore = {.parameters = prerunParameterStoreCreate()};
  CHECK_SUCCEEDS(prerunParameterStoreAddFile(fromStore.parameters, text("w.index.json"), location));
  checkRefused(&fromStore, OPTIONS({"export", "w-00001-of-00001.safetensors"}));
  prerunParameterStoreDestroy(fromStore.parameters);
}

/// Each pipeline exports to one path and reads it back, as often as it likes.
static void checkSeparatePipelines(void) {
  MlirPassManager managers[2];
  for (int i = 0; i < 2; ++i)
    managers[i] = createPipeline(OPTIONS({"parameters", "w.index.json"}, {"export", "e.st"}),
                                 OPTIONS({"parameters", "e.st"}));
  for (int i = 0; i < 4; ++i)
    CHECK_SUCCEEDS(run(managers[i % 2]));
  for (int i = 0; i < 2; ++i)
    mlirPassManagerDestroy(managers[i]);
  PrerunParameterStore exported = prerunParameterStoreCreate();
  CHECK_SUCCEEDS(prerunParameterStoreAddFile(exported, text("e.st"), location));
  checkExported(exported);
  prerunParameterStoreDestroy(exported);
}

static void checkFormats(PrerunParameterStore store) {
  static const char *const cases[][2] = {
      {"a.gguf", "GGUF"},    {"a.irpa", "IRPA"},   {"a.Onnx", "ONNX"},
      {"a.pt", "PyTorch"},   {"a.BIN", "PyTorch"}, {"a.pth", "PyTorch"},
      {"a.ckpt", "PyTorch"}, {"a.npz", "NumPy"},   {"a.h5", "HDF5"}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; ++i) {
    CHECK_FAILS(prerunParameterStoreSave(store, text(cases[i][0]), 1, location), cases[i][1]);
    CHECK_FAILS(prerunParameterStoreAddFile(store, text(cases[i][0]), location), cases[i][1]);
  }
  CHECK_TEXT(listFolder(), "");
}

int main(void) {
  context = createTestContext();
  location = mlirLocationUnknownGet(context);
  PrerunParameterStore store = lendWeights(&weights, location);
  checkFormats(store);
  CHECK_SUCCEEDS(
      prerunParameterStoreSave(store, text("w.index.json"), PRERUN_DEFAULT_SHARD_SIZE, location));
  prerunParameterStoreDestroy(store);
  checkConflicts();
  checkSeparatePipelines();
  mlirContextDestroy(context);
  return finishChecks();
}
