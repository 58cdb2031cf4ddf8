// Passes that are made in C, with options, stores and a reader of the report.
// RUN: rm -rf %t && mkdir %t && cd %t && test-pass_constructors

#include "support/embedding.h"

#include <unistd.h>

#define OPTION(name, value) .options = &(PrerunPassOption){name, value}, .numOptions = 1

static Weights weights;

static void readReport(PrerunReport report, void *numCalls) {
  ++*(int *)numCalls;
  PrerunReportTotals totals = prerunReportGetTotals(report);
  CHECK(totals.numConstants == 1 && totals.storedBytes == sizeof weights.data);
  CHECK(totals.numExported == 2 && totals.exportedBytes == 2 * sizeof weights.data);
  CHECK(totals.freedBytes == sizeof weights.data && totals.seconds > 0);
  if (!CHECK_EQUAL(prerunReportGetNumEntries(report), 3))
    return;
  PrerunReportEntry sum = prerunReportGetEntry(report, 1);
  CHECK_TEXT(sum.opName, "arith.addf");
  CHECK_TEXT(text(sum.outcome), "folded");
  CHECK(!sum.reason && sum.name.length && sum.bytes == sizeof weights.data);
  CHECK(sum.numInputs > 0 && sum.inputs[0] == 0);
  CHECK_EQUAL(mlirLocationFileLineColRangeGetStartLine(sum.location), 7);
  PrerunReportEntry quotient = prerunReportGetEntry(report, 2);
  CHECK_TEXT(text(quotient.outcome), "stayed");
  CHECK_TEXT(text(quotient.reason), "division");
  CHECK(quotient.hint && !quotient.option && !sum.hint);
  PrerunReportCall call = prerunReportGetCall(report, 0);
  CHECK_TEXT(call.function, "main");
  CHECK(call.before.ops == 3 && call.before.arithmetic == ROWS * COLUMNS + 1);
  CHECK(call.before.bytesRead == 3 * sizeof weights.data && !call.after.bytesRead);
  CHECK(totals.modelBytesBefore == 2 * sizeof weights.data && totals.isBitExact);
  CHECK(prerunReportGetNumCalls(report) == 1 && !prerunReportGetNumInexact(report));
  CHECK(!prerunReportGetNumAssumptions(report) && !prerunReportGetAssumption(report, 0));
  CHECK(!prerunReportGetEntry(report, 3).outcome && !prerunReportGetEntry(report, -1).outcome);

  const char *const parts[] = {[PRERUN_REPORT_TABLE] = quotient.why,
                               [PRERUN_REPORT_JSON] = "\"reason\": \"division\"",
                               [PRERUN_REPORT_DOT] = "digraph"};
  for (PrerunReportFormat format = 0; format <= PRERUN_REPORT_DOT; ++format) {
    static CheckText printed;
    printed.length = 0;
    prerunReportPrint(report, format, appendCheckText, &printed);
    CHECK(strstr(printed.data, parts[format]) != NULL);
  }
}

static void checkStoreToStore(void) {
  MlirContext context = createTestContext();
  int numReports = 0;
  PrerunPassConfig config = {.parameters = lendWeights(&weights, mlirLocationUnknownGet(context)),
                             .exported = prerunParameterStoreCreate(),
                             .onReport = readReport,
                             .userData = &numReports};
  MlirModule module = parseModule(context, embeddedModel);
  CHECK_SUCCEEDS(runPass("prerun-fold", &config, module));
  mlirModuleDestroy(module);
  module = parseModule(context, embeddedModel);
  CHECK_FAILS(runPass("prerun-fold", &config, module), "parameter 'b' is already in the store");
  CHECK_EQUAL(numReports, 1);
  mlirModuleDestroy(module);
  mlirContextDestroy(context);
  prerunParameterStoreDestroy(config.parameters);

  checkExported(config.exported);
  PrerunTensor untouched;
  CHECK(prerunParameterStoreLookup(config.exported, text("b"), &untouched) &&
        untouched.data == weights.data);
  CHECK_EQUAL(weights.numLoans, 1);
  prerunParameterStoreDestroy(config.exported);
  CHECK_EQUAL(weights.numLoans, 0);
}

static void checkStoreToModule(MlirContext context, PrerunParameterStore parameters) {
  MlirModule module = parseModule(context, embeddedModel);
  CHECK_SUCCEEDS(runPass("prerun", &(PrerunPassConfig){.parameters = parameters}, module));
  MlirOperation function = mlirBlockGetFirstOperation(mlirModuleGetBody(module));
  MlirOperation end =
      mlirBlockGetTerminator(mlirRegionGetFirstBlock(mlirOperationGetRegion(function, 0)));
  checkTwiceTransposed(prerunValueGetDLPack(mlirOperationGetOperand(end, 0), parameters));
  mlirModuleDestroy(module);
}

/// A pipeline could not spell this path, and a tool would refuse the second export to it.
static void checkStoreToFile(MlirContext context, PrerunParameterStore parameters) {
  static const char path[] = "it's a \"file\"}.safetensors";
  for (int run = 0; run < 2; ++run) {
    MlirModule module = parseModule(context, embeddedModel);
    CHECK_SUCCEEDS(runPass(
        "prerun", &(PrerunPassConfig){OPTION("export", path), .parameters = parameters}, module));
    mlirModuleDestroy(module);
    CHECK(unlink(path) == 0);
  }
}

static void checkEveryPass(MlirModule empty) {
  CHECK(prerunGetNumPasses() >= 4);
  for (intptr_t i = 0; i < prerunGetNumPasses(); ++i)
    CHECK_SUCCEEDS(runPass(prerunGetPassName(i).data, NULL, empty));
  CHECK_TEXT(prerunGetPassName(prerunGetNumPasses()), "");
}

static void checkRefusals(MlirModule empty, PrerunParameterStore store) {
  const struct {
    const char *pass, *error;
    PrerunPassConfig config;
  } cases[] = {
      {"pre-run", "Prerun has no pass 'pre-run'", {0}},
      {"prerun", "pass 'prerun' has no option 'max_growth'", {OPTION("max_growth", "0")}},
      {"prerun", "lacks its name or value", {OPTION("max-growth", NULL)}},
      {"prerun", "max-growth=lots is not a size", {OPTION("max-growth", "lots")}},
      {"prerun", "entry=main names no function", {OPTION("entry", "main")}},
      {"prerun", "runs into another option", {OPTION("export", "a,exact=true")}},
      {"prerun", "both a file and a store", {OPTION("parameters", "p"), .parameters = store}},
      {"prerun", "both a file and a store", {OPTION("export", "p"), .exported = store}},
      {"prerun", "the store that it reads", {.parameters = store, .exported = store}},
      {"const-propagate", "takes no store for 'export'", {.exported = store}},
      {"const-propagate", "makes no report", {.onReport = readReport}}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; ++i)
    CHECK_FAILS(runPass(cases[i].pass, &cases[i].config, empty), cases[i].error);
}

static void checkUnusedStore(MlirContext context, PrerunParameterStore parameters) {
  MlirModule module = parseModule(context, "func.func @main(%w: f32) { return }");
  CHECK_FAILS(runPass("prerun", &(PrerunPassConfig){.parameters = parameters}, module),
              "none of the tensors of the parameter store is used");
  mlirModuleDestroy(module);
}

static void checkStagesShareStore(MlirContext context, PrerunParameterStore parameters) {
  MlirModule module = parseModule(context, embeddedModel);
  const PrerunPassConfig config = {.parameters = parameters};
  CHECK_SUCCEEDS(runPass("prerun-split", &config, module));
  CHECK_SUCCEEDS(runPass("prerun-fold", &config, module));
  mlirModuleDestroy(module);
}

int main(void) {
  checkStoreToStore();
  MlirContext context = createTestContext();
  PrerunParameterStore parameters = lendWeights(&weights, mlirLocationUnknownGet(context));
  checkStoreToModule(context, parameters);
  checkStoreToFile(context, parameters);
  checkUnusedStore(context, parameters);
  checkStagesShareStore(context, parameters);
  MlirModule empty = parseModule(context, "module {}");
  checkEveryPass(empty);
  checkRefusals(empty, parameters);
  mlirModuleDestroy(empty);
  prerunParameterStoreDestroy(parameters);
  mlirContextDestroy(context);
  CHECK_EQUAL(weights.numLoans, 0);
  return finishChecks();
}
