#include "passes/transforms/fold/export_tensors.h"

#include "capi/core/data_type.h"
#include "capi/core/functions.h"
#include "capi/core/tensor.h"
#include "capi/parameters/store_fingerprints.h"
#include "passes/ops/weights.h"
#include "passes/plan/progress.h"
#include "passes/transforms/fold/export_fingerprint.h"
#include "passes/transforms/fold/export_store.h"
#include "passes/transforms/fold/identical.h"

#include <jansson.h>
#include <unistd.h>

/// Whether a parameter may still be without a value.
static bool awaitsParameters(const Session *session) {
  FOR_EACH_NESTED_OP_SKIPPING (op, session->module, !bridgeOpIsSymbolTable(op)) {
    bool hasArguments = opIsFunctionLike(op) && functionHasBody(op);
    for (intptr_t i = 0, count = hasArguments ? functionNumArguments(op) : 0; i < count; ++i)
      if (argumentParameterName(mlirBlockGetArgument(opBlock(op, 0), i)).ptr)
        return true;
  }
  return session->options.hoist;
}

/// Whether `earlier` is an export from which neither the module nor a later pass can want a tensor.
static bool isStaleExport(const Session *session, PrerunParameterStore earlier) {
  for (ptrdiff_t i = 0; i < prerunParameterStoreGetNumParameters(earlier); ++i)
    if (!json_object_get(storeEntryAt(earlier, i).metadata, FINGERPRINT_KEY))
      return false;
  return !session->isExportBoundLater && !awaitsParameters(session);
}

/// A later pass that reads the export's path may mean the file that is there now. That is safe to
/// replace only if it is stale, or if the export has all of its tensors, as when a command is run
/// again.
static Status checkNoTensorIsLost(const Session *session, const ParameterLayout *layouts) {
  const char *path = session->options.exportPath;
  if (!session->isExportReadLater || access(path, F_OK) != 0)
    return STATUS_OK;
  MlirLocation location = mlirOperationGetLocation(session->module);
  PrerunParameterStore earlier = prerunParameterStoreCreate();
  Status status = statusOf(prerunParameterStoreAddFile(earlier, ref(path), location));
  intptr_t numKept = 0;
  PrerunTensor tensor;
  for (ptrdiff_t i = 0; i < arrlen(layouts); ++i)
    numKept += prerunParameterStoreLookup(earlier, layouts[i].name, &tensor);
  if (isOk(status) && numKept < prerunParameterStoreGetNumParameters(earlier) &&
      !isStaleExport(session, earlier))
    status = errorAt(location,
                     "export=%s would overwrite an input: a later pass has it as parameters=, and "
                     "the export lacks some of its tensors",
                     path);
  prerunParameterStoreDestroy(earlier);
  return status;
}

/// The sample hash of each tensor that an overlay leaves to its base. Null if there are none.
static json_t *describeBase(const ExportedTensor *tensors) {
  json_t *base = NULL;
  for (ptrdiff_t i = 0; i < arrlen(tensors); ++i) {
    if (!tensors[i].isInBase)
      continue;
    // A file need not hold narrow elements as memory does.
    char *hash = elementOf(tensors[i].type).bits < 8 ? NULL : hashToText(tensors[i].sampleHash);
    base = base ? base : json_object();
    json_object_set_new(base, tensors[i].name.data, hash ? json_string(hash) : json_null());
    free(hash);
  }
  return base;
}

/// An export on its way out. The layouts and jobs leave out the tensors of an overlay's base.
typedef struct {
  Session *session;
  Engine *engine;
  ExportedTensor *tensors;
  ModuleDigest module;
  char **fingerprint;
  /// An stb_ds array.
  ParameterLayout *layouts;
  MaterialiseJob *jobs;
  int64_t bytes;
} Writing;

/// Sampling a large tensor's inputs ahead would map their pages twice. So its sample is taken as it
/// is written, where the file has the bytes as memory does.
static bool isSampledAsWritten(const Session *session, const ExportedTensor *tensor) {
  return *session->options.exportPath && !session->options.dryRun && !tensor->isInBase &&
         valueBytes(tensor->value) > LARGEST_BATCHED_TENSOR &&
         dataTypeBitsInFile(elementOf(tensor->type).storage) >= 8;
}

static void updateFingerprint(const Writing *writing) {
  free(*writing->fingerprint);
  *writing->fingerprint = fingerprintOfExport(writing->session, writing->tensors, writing->module);
}

/// The inputs may be exports themselves, whose entries under these keys must not carry over.
static char *printMetadata(const Writing *writing) {
  const Session *session = writing->session;
  json_t *base = describeBase(writing->tensors);
  json_t *inputs =
      session->options.overlay
          ? storeHashInputs(mlirOperationGetContext(session->module), session->parameters, base)
          : NULL;
  char *text = printExportMetadata(*writing->fingerprint, base, inputs);
  json_decref(inputs);
  json_decref(base);
  return text;
}

static void completeFingerprint(const Writing *writing, ParameterWriter *writer) {
  size_t index = 0;
  bool hasChanged = false;
  for (ptrdiff_t i = 0; i < arrlen(writing->tensors); index += !writing->tensors[i++].isInBase)
    if (isSampledAsWritten(writing->session, &writing->tensors[i])) {
      writing->tensors[i].sampleHash = writerHashSample(writer, index);
      hasChanged = true;
    }
  if (!hasChanged)
    return;
  updateFingerprint(writing);
  writerReplaceMetadata(writer, FINGERPRINT_KEY, *writing->fingerprint);
}

/// Writes the small tensors that are in memory already, and returns the number of the other jobs,
/// which it moves to the front.
static size_t writeSmallTensors(ParameterWriter *writer, const ParameterLayout *layouts,
                                MaterialiseJob *jobs, Progress *progress) {
  const char **data = allocate(arrlenu(layouts), sizeof(char *));
  size_t numLeft = 0;
  for (ptrdiff_t i = 0; i < arrlen(layouts); ++i) {
    int64_t size = tensorByteSize(&layouts[i].tensor);
    if (size <= LARGEST_BATCHED_TENSOR && jobs[i].numPieces == 1)
      data[i] = programDenseData(jobs[i].pieces->program);
    if (data[i])
      progressAdvance(progress, size);
    else
      jobs[numLeft++] = jobs[i];
  }
  writerWriteBatch(writer, data);
  free(data);
  return numLeft;
}

static Status writeFile(const Writing *writing, const char *metadata) {
  Session *session = writing->session;
  const ParameterLayout *layouts = writing->layouts;
  TRY(checkNoTensorIsLost(session, layouts));
  ParameterWriter *writer =
      writerOpen(session->options.exportPath, layouts, arrlenu(layouts), session->parameters,
                 (WriterOptions){PRERUN_DEFAULT_SHARD_SIZE, metadata},
                 mlirOperationGetLocation(session->module));
  if (!writer)
    return STATUS_ERROR;
  writerSpare(writer, session->inputFiles);
  Progress progress;
  progressStart(&progress, "exporting", writing->bytes, PROGRESS_BYTES);
  size_t numJobs = writeSmallTensors(writer, layouts, writing->jobs, &progress);
  Status status = materialiseResults(writing->engine, writing->jobs, numJobs,
                                     (MaterialiseSink){writer, progressAdvance, &progress});
  progressFinish(&progress);
  if (failed(status)) {
    writerDiscard(writer);
    return status;
  }
  completeFingerprint(writing, writer);
  return writerCommit(writer);
}

static ParameterLayout layoutOf(Session *session, const ExportedTensor *tensor) {
  ParameterLayout layout = {.name = tensor->name};
  tensorOfType(tensor->type, &layout.tensor);
  // An untouched parameter keeps its signedness, which a signless type does not tell.
  MlirStringRef parameter = hmget(session->parameterNames, tensor->attribute);
  PrerunTensor stored;
  if (parameter.data && elementOf(tensor->type).kind == ELEMENT_INTEGER &&
      prerunParameterStoreLookup(session->parameters, parameter, &stored))
    layout.tensor.dataType = stored.dataType;
  return layout;
}

Status writeExportedTensors(Session *session, Engine *engine, ExportedTensor *tensors,
                            ModuleDigest module, char **fingerprint) {
  for (ptrdiff_t i = 0; i < arrlen(tensors); ++i)
    if (!isSampledAsWritten(session, &tensors[i]))
      TRY(valueHashSample(engine, tensors[i].value, &tensors[i].sampleHash));
  Writing writing = {session,     engine,
                     tensors,     module,
                     fingerprint, .jobs = allocate(arrlenu(tensors), sizeof(MaterialiseJob))};
  updateFingerprint(&writing);
  Piece *pieces = allocate(arrlenu(tensors), sizeof(Piece));
  MlirAttribute *attributes = allocate(arrlenu(tensors), sizeof(MlirAttribute));
  for (ptrdiff_t i = 0; i < arrlen(tensors); ++i) {
    if (tensors[i].isInBase)
      continue;
    size_t index = arrlenu(writing.layouts);
    arrput(writing.layouts, layoutOf(session, &tensors[i]));
    writing.bytes = saturatingAdd(writing.bytes, tensorByteSize(&writing.layouts[index].tensor));
    attributes[index] = tensors[i].attribute;
    writing.jobs[index] = valueMaterialiseJob(tensors[i].value, &pieces[index]);
    writing.jobs[index].sinkIndex = index;
  }
  Status status = STATUS_OK;
  if (!session->options.dryRun) {
    char *metadata = printMetadata(&writing);
    status = *session->options.exportPath
                 ? writeFile(&writing, metadata)
                 : exportToStore(session, engine, writing.layouts, writing.jobs, attributes,
                                 arrlenu(writing.layouts), metadata);
    free(metadata);
  }
  if (isOk(status) && session->report) {
    session->report->totals.numExported += arrlen(writing.layouts);
    session->report->totals.exportedBytes += writing.bytes;
  }
  free(attributes);
  free(writing.jobs);
  free(pieces);
  arrfree(writing.layouts);
  return status;
}
