#include "passes/driver/check/check.h"

#include "capi/parameters/store.h"
#include "capi/parameters/transaction.h"
#include "passes/analysis/lowered.h"
#include "passes/driver/check/compare.h"

#include <jansson.h>

PrerunParameterStore checkHoldExport(Session *session) {
  PrerunParameterStore exported = session->options.config.exported;
  if (exported.ptr)
    session->options.config.exported = prerunParameterStoreCreate();
  transactionHold();
  return exported;
}

/// A view of the files in `list`, or if that is empty of `store`.
static Status openView(const char *list, PrerunParameterStore store, MlirLocation location,
                       PrerunParameterStore *view) {
  if (*list)
    return storeOpenView(list, location, view);
  *view = storeCreateView(store);
  return STATUS_OK;
}

/// Opens what a user would hand the new module: the export, and for an overlay the inputs under
/// their stored names. The caller destroys them even after an error.
static Status openOutputs(const Session *session, PrerunParameterStore *export,
                          PrerunParameterStore *base) {
  const Options *options = &session->options;
  MlirLocation location = mlirOperationGetLocation(session->module);
  if (*options->exportPath) {
    *export = prerunParameterStoreCreate();
    TRY(statusOf(prerunParameterStoreAddFile(*export, ref(options->exportPath), location)));
  } else if (options->config.exported.ptr) {
    *export = storeCreateView(options->config.exported);
  }
  return options->overlay
             ? openView(options->parameters, options->config.parameters, location, base)
             : STATUS_OK;
}

static void addStore(Execution *execution, PrerunParameterStore store) {
  if (store.ptr)
    arrput(execution->stores, store);
}

static Status compareModules(Session *session, MlirOperation original) {
  const Options *options = &session->options;
  BridgeSymbolCache *symbols = bridgeSymbolCacheCreate();
  // A run of the model takes what it takes. But a loop that waits for its data to converge may
  // never end on seeded inputs.
  Evaluator *evaluator =
      evaluatorCreate(mlirOperationGetContext(original), symbols, session->conversions,
                      (EngineLimits){.maxWork = options->maxWork == INT64_MAX ? INT64_MAX : -1,
                                     .limitsOnlyOpenLoops = true,
                                     .isCancelled = options->config.isCancelled,
                                     .userData = options->config.userData});
  Calls calls = {.inputs = {.engine = evaluatorEngine(evaluator), .symbols = symbols}};
  Execution *before = &calls.executions[BEFORE], *after = &calls.executions[AFTER];
  *before = *after = (Execution){.module = original, .evaluator = evaluator, .symbols = symbols};
  after->module = session->module;

  PrerunParameterStore export = {NULL}, base = {NULL};
  Status status = openOutputs(session, &export, &base);
  if (isOk(status))
    status = inputsOpen(&calls.inputs, options, original);
  addStore(before, session->parameters);
  addStore(after, export);
  addStore(after, base);
  addStore(before, calls.inputs.file);
  addStore(after, calls.inputs.file);
  if (isOk(status))
    status = callsPrepare(&calls, options->entry);
  if (isOk(status)) {
    lowerModules((MlirOperation[]){original, session->module}, NUM_SIDES, symbols);
    status = compareAnswers(&calls, session->report);
  }

  callsDestroy(&calls);
  executionDestroy(before);
  executionDestroy(after);
  inputsDestroy(&calls.inputs);
  evaluatorDestroy(evaluator);
  bridgeSymbolCacheDestroy(symbols);
  prerunParameterStoreDestroy(export);
  prerunParameterStoreDestroy(base);
  return status;
}

static Status moveTensors(PrerunParameterStore from, PrerunParameterStore to,
                          MlirLocation location) {
  char *metadata = json_dumps(json_array_get(storeAllMetadata(from), 0), 0);
  Status status = storeMerge(to, from, metadata, location);
  free(metadata);
  return status;
}

Status checkAndPublish(Session *session, MlirOperation original, PrerunParameterStore exported,
                       Status status) {
  MlirLocation location = mlirOperationGetLocation(session->module);
  if (isOk(status))
    status = compareModules(session, original);
  status = transactionRelease(status, location);
  PrerunParameterStore held = session->options.config.exported;
  if (isOk(status) && exported.ptr)
    status = moveTensors(held, exported, location);
  prerunParameterStoreDestroy(held);
  session->options.config.exported = exported;
  return status;
}
