#include "passes/transforms/fold/results.h"

#include "capi/bridge/data_layout.h"
#include "capi/core/attribute_data.h"
#include "capi/core/data_type.h"
#include "passes/eval/lazy/views.h"
#include "passes/ops/literal.h"
#include "passes/ops/roles.h"
#include "passes/ops/summary.h"
#include "passes/ops/weights.h"
#include "passes/plan/dry_run.h"
#include "passes/plan/evaluate.h"
#include "passes/plan/names.h"
#include "passes/plan/progress.h"

static Form chooseForm(const Session *session, const WorkGraph *graph, ExportPlaces *places,
                       const Result *result) {
  if (valueIsSplat(result->value) || !isLargeTensor(result->type))
    return FORM_INLINE;
  bool isExported = isExporting(&session->options);
  for (ptrdiff_t i = 0; i < arrlen(result->places); ++i) {
    MlirValue place = graph->constants.values[result->places[i]].value;
    // A blob holds 64 bits of each index, and no lowering converts it to another width.
    if (valueMustBeLiteral(place) || (mlirTypeIsAIndex(elementTypeOf(result->type)) &&
                                      bridgeOpGetIndexBitwidth(definingOp(place)) != 64))
      return FORM_INLINE;
    isExported = isExported && canExport(places, definingOp(place), result->type);
  }
  return isExported ? FORM_EXPORTED : lowersAsResource(result->type) ? FORM_RESOURCE : FORM_INLINE;
}

static Status takeStandIn(Result *result) {
  bufferRelease(result->buffer);
  result->buffer = standInBuffer(valueBytes(result->value));
  result->data = result->buffer ? result->buffer->data : NULL;
  result->isComputed = result->isStandIn = true;
  return result->buffer ? STATUS_OK : staysFor(REASON_MEMORY);
}

/// A value that is already dense in memory needs none of its own.
static Status reserveMemory(const Session *session, Engine *engine, Result *result) {
  const Value *value = result->value;
  if (result->form == FORM_EXPORTED || valueIsSplat(value))
    return STATUS_OK;
  if (session->options.dryRun && shapeElements(&value->shape) > DRY_RUN_MOST_ELEMENTS)
    return takeStandIn(result);
  int64_t bytes = valueBytes(value);
  char *data = value->program ? programDenseData(value->program) : NULL;
  Buffer *source = data ? value->program->accesses->buffer : NULL;
  // A resource outlives the engine, whose memory during an export is its own.
  bool mustOutliveEngine = result->form == FORM_RESOURCE && *session->options.exportPath;
  if (source && !mustOutliveEngine && (uintptr_t)data % (size_t)value->size == 0 &&
      (!source->isWritable || source->size == (size_t)bytes)) {
    result->buffer = bufferRetain(source);
    result->data = data;
    result->isComputed = true;
    return STATUS_OK;
  }
  // MLIR copies an inline value. The second half is never touched, and keeps room for that.
  int64_t room = saturatingMultiply(bytes, result->form == FORM_INLINE ? 2 : 1);
  result->buffer = mustOutliveEngine ? bufferAllocateFor((size_t)room, MEMORY_FOR_VALUE)
                                     : engineAllocate(engine, room);
  result->data = result->buffer ? result->buffer->data : NULL;
  return result->buffer ? STATUS_OK : staysFor(REASON_MEMORY);
}

/// A value of a dialect's own type needs that dialect to have a constant op for it.
static Status checkConstantOp(Engine *engine, MlirAttribute attribute, MlirType type) {
  MlirOperation op = bridgeDialectMaterializeConstant(mlirTypeGetDialect(type), attribute, type,
                                                      mlirLocationUnknownGet(engine->context));
  if (mlirOperationIsNull(op))
    return staysFor(REASON_UNSUPPORTED_TYPE);
  mlirOperationDestroy(op);
  return STATUS_OK;
}

static Status reserveResult(Session *session, const WorkGraph *graph, Evaluator *evaluator,
                            ExportPlaces *places, Result *result) {
  Engine *engine = evaluatorEngine(evaluator);
  assert(arrlen(result->places) && graph->values[result->places[0]].isStored);
  MlirValue first = graph->constants.values[result->places[0]].value;
  Value *value = evaluatorLookup(evaluator, first);
  if (!value)
    return staysFor(REASON_MEMORY);
  result->value = valueRetain(value);
  if (!value->size)
    return checkConstantOp(engine, value->attribute, mlirValueGetType(first));
  engine->workDone = 0;
  result->type = literalType(mlirValueGetType(first), value->shape.rank, value->shape.extents);
  if (opIsFrontEnd(definingOp(first)) && mlirTypeIsATensor(result->type))
    result->type = withElementType(result->type, tosaStoredTypeOf(mlirValueGetType(first)));
  result->form = chooseForm(session, graph, places, result);
  if (!valueRequireInitialised(engine, value) &&
      unlessDeclined(session, engine, engine->status.reason))
    return engine->status;
  return reserveMemory(session, engine, result);
}

Status reserveResults(Session *session, WorkGraph *graph, Evaluator *evaluator,
                      ExportPlaces *places, Result **results) {
  // Per original value: one more than the position of its result.
  int *numbers = allocate((size_t)graph->numValues, sizeof(int));
  bool *wanted = allocate((size_t)graph->numValues, sizeof(bool));
  for (int v = 0; v < graph->numValues; ++v) {
    if (!graph->values[v].isStored)
      continue;
    int *number = &numbers[graph->values[v].original];
    if (!*number) {
      arrput(*results, (Result){0});
      *number = (int)arrlen(*results);
      wanted[v] = true;
    }
    arrput((*results)[*number - 1].places, v);
  }
  evaluateWanted(graph, evaluator, wanted);
  free(wanted);
  free(numbers);

  bool reservedAll = true, sawUninitialised = false;
  int64_t leastRefusedBytes = INT64_MAX;
  for (ptrdiff_t i = 0; i < arrlen(*results); ++i) {
    Status status = reserveResult(session, graph, evaluator, places, &(*results)[i]);
    if (isOk(status))
      continue;
    int original = graph->values[(*results)[i].places[0]].original;
    graph->values[original].reason = status.reason;
    sawUninitialised |= status.reason == REASON_UNINITIALISED;
    if (status.reason == REASON_MEMORY && bytesOf(&graph->values[original]))
      leastRefusedBytes = minInt(leastRefusedBytes, bytesOf(&graph->values[original]));
    reservedAll = false;
  }
  // The values that would fail in the same way are ruled out too. Otherwise each new plan would
  // only move one op back along a chain of them.
  for (int v = 0; !reservedAll && v < graph->numValues; ++v) {
    ValueFacts *value = &graph->values[v];
    if (value->isStored || value->reason)
      continue;
    if (sawUninitialised && value->mayBeUninitialised)
      value->reason = REASON_UNINITIALISED;
    else if (bytesOf(value) >= leastRefusedBytes)
      value->reason = REASON_MEMORY;
  }
  return reservedAll ? STATUS_OK : STATUS_RETRY;
}

MlirStringRef suggestName(Session *session, const WorkGraph *graph, BridgeSymbolCache *symbols,
                          Result *result) {
  int place = result->places[0], source = graph->values[place].mainSource;
  MlirStringRef stem = ref("");
  ParameterSource found;
  if (source >= 0 && valueFindSource(graph->constants.values[source].value, symbols, &found))
    stem =
        mlirOperationIsNull(found.global) ? nameOfAttribute(session, found.attribute) : found.name;
  result->source = stem;
  MlirStringRef op = shortNameOf(definingOp(graph->constants.values[place].value));
  char *text = formatText("%.*s.%.*s", REF_ARGS(stem.length ? stem : ref("folded")), REF_ARGS(op));
  MlirIdentifier name = mlirIdentifierGet(mlirOperationGetContext(session->module), ref(text));
  free(text);
  return mlirIdentifierStr(name);
}

/// Each is a job of its own, so that the engine declines only those that take long.
static Status computeInDryRun(Engine *engine, Result *results) {
  for (Result *result = results; result && result < results + arrlen(results); ++result) {
    if (!result->buffer || result->isComputed)
      continue;
    Piece single;
    MaterialiseJob job = valueMaterialiseJob(result->value, &single);
    job.memory = result->data;
    result->isComputed = true;
    Status status = materialise(engine, &job, 1, (MaterialiseSink){0});
    if (failed(status) && status.reason != REASON_WORK && engine->hasDeferredChecks)
      return STATUS_RETRY;
    if (failed(status) && failed(takeStandIn(result)))
      return errorAt(mlirLocationUnknownGet(engine->context), "there is not enough memory");
  }
  return STATUS_OK;
}

Status computeResults(Engine *engine, Result *results) {
  if (engine->declinesLargeJobs)
    return computeInDryRun(engine, results);
  Piece *pieces = allocate(arrlenu(results), sizeof(Piece));
  MaterialiseJob *jobs = NULL;
  int64_t bytes = 0;
  for (ptrdiff_t i = 0; i < arrlen(results); ++i) {
    if (!results[i].buffer || results[i].isComputed)
      continue;
    arrput(jobs, valueMaterialiseJob(results[i].value, &pieces[i]));
    arrlast(jobs).memory = results[i].data;
    results[i].isComputed = true;
    bytes += valueBytes(results[i].value);
  }
  Progress progress;
  progressStart(&progress, "folding", bytes, PROGRESS_BYTES);
  Status status =
      materialiseResults(engine, jobs, arrlenu(jobs),
                         (MaterialiseSink){.advance = progressAdvance, .progress = &progress});
  progressFinish(&progress);
  arrfree(jobs);
  free(pieces);
  return status;
}

MlirAttribute attributeOfResult(Session *session, const Result *result) {
  const Value *value = result->value;
  if (!value->size)
    return value->attribute;
  assert(result->form != FORM_EXPORTED && result->isComputed == (result->buffer != NULL));
  if (result->form == FORM_INLINE && !result->isStandIn)
    return attributeFromData(result->type, result->data ? result->data : (char *)value->splat.bytes,
                             !result->data);
  MlirAttribute resource = attributeFromBuffer(result->type, resourceKeyFor(session, result->name),
                                               result->data, result->buffer);
  if (session->options.dryRun)
    hmput(session->parameterNames, resource, result->name);
  return resource;
}

void resultDestroy(Result *result) {
  valueRelease(result->value);
  bufferRelease(result->buffer);
  arrfree(result->places);
}
