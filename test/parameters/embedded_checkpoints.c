// RUN: rm -rf %t && mkdir %t && cd %t && test-embedded_checkpoints
// An embedder's store is read as `parameters=` is, and a run leaves it as it was.

#include "support/embedding.h"
#include "support/files.h"

#include <sys/stat.h>

enum { COUNT = ROWS * COLUMNS };

static void checkReport(PrerunReport report, void *numReports) {
  ++*(int *)numReports;
  if (!CHECK_EQUAL(prerunReportGetNumParameters(report), 2))
    return;
  PrerunReportParameter w = prerunReportGetParameter(report, 0);
  CHECK_TEXT(w.name, "w");
  CHECK_TEXT(w.storedName, "model.w");
  CHECK_TEXT(w.file, "folder/model.safetensors");
  CHECK_TEXT(text(w.match), "prefix");
  CHECK(w.storedType == PRERUN_FLOAT64 && w.type == PRERUN_FLOAT32);
  CHECK_TEXT(text(prerunReportGetParameter(report, 1).match), "tied");
  CHECK(!prerunReportGetParameter(report, 2).match);
}

int main(void) {
  static double numbers[COUNT];
  for (int i = 0; i < COUNT; ++i)
    numbers[i] = i;
  CHECK(mkdir("folder", 0777) == 0);
  writeSafetensors("folder/model.safetensors",
                   "{\"__metadata__\":{\"head\":\"model.w\"},\"model.w\":{\"dtype\":\"F64\","
                   "\"shape\":[512,768],\"data_offsets\":[0,3145728]}}",
                   numbers, sizeof numbers);
  MlirContext context = createTestContext();
  MlirLocation location = mlirLocationUnknownGet(context);
  PrerunParameterStore store = prerunParameterStoreCreate();
  CHECK_SUCCEEDS(prerunParameterStoreAddFile(store, text("folder"), location));

  int numReports = 0;
  for (int run = 0; run < 2; ++run) {
    PrerunPassConfig config = {
        .options = (PrerunPassOption[]){{"rename", "b:head"}, {"max-growth", "inf"}},
        .numOptions = 2,
        .parameters = store,
        .exported = prerunParameterStoreCreate(),
        .onReport = checkReport,
        .userData = &numReports};
    MlirModule module = parseModule(context, embeddedModel);
    CHECK_SUCCEEDS(runPass("prerun", &config, module));
    CHECK_EQUAL(prerunParameterStoreGetNumParameters(config.exported), 2);
    for (intptr_t i = 0; i < 2; ++i) {
      PrerunTensor tensor;
      MlirStringRef name = prerunParameterStoreGetName(config.exported, i);
      if (!CHECK(prerunParameterStoreLookup(config.exported, name, &tensor)))
        continue;
      // The transposed one is doubled.
      float last = (float)(COUNT - 1) * (tensor.shape[0] == ROWS ? 1.0F : 2.0F);
      CHECK(tensor.dataType == PRERUN_FLOAT32 && ((const float *)tensor.data)[COUNT - 1] == last);
    }
    prerunParameterStoreDestroy(config.exported);
    mlirModuleDestroy(module);
  }
  CHECK_EQUAL(numReports, 2);

  PrerunTensor tensor;
  CHECK_EQUAL(prerunParameterStoreGetNumParameters(store), 1);
  CHECK(!prerunParameterStoreLookup(store, text("w"), &tensor));
  prerunParameterStoreDestroy(store);
  mlirContextDestroy(context);
  return finishChecks();
}
