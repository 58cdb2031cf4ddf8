// Everything that can fail comes before the first change to the IR: evaluate, plan, reserve memory,
// find what dies, export, and only then rewrite. So a fold can put off checking a large value until
// it is stored. If such a check fails, the fold starts over and checks every value at once.

#include "passes/transforms/fold/fold.h"

#include "passes/ops/emit.h"
#include "passes/ops/literal.h"
#include "passes/ops/roles.h"
#include "passes/plan/copies.h"
#include "passes/plan/dry_run.h"
#include "passes/plan/evaluate.h"
#include "passes/plan/growth.h"
#include "passes/plan/names.h"
#include "passes/plan/report_steps.h"
#include "passes/transforms/fold/arguments.h"
#include "passes/transforms/fold/export.h"
#include "passes/transforms/fold/overlay_inputs.h"

typedef struct {
  Session *session;
  BridgeSymbolCache *symbols;
  Evaluator *evaluator;
  WorkGraph graph;
  Result *results;
  DeadCode dead;
  ExportPlaces places;
  /// Null unless it exports.
  Export *export;
  /// Whether it folds only small values, ahead of the fold proper.
  bool isForSizes;
  /// Whether a dry run evaluates every step, and declines only to store large values.
  bool assumesNoStep;
  /// Whether it has removed any op.
  bool hasFolded;
} Fold;

static void destroyResults(Fold *fold) {
  for (ptrdiff_t i = 0; i < arrlen(fold->results); ++i)
    resultDestroy(&fold->results[i]);
  arrfree(fold->results);
}

/// Skips the steps whose results are too large to be shapes.
static void skipLargeSteps(WorkGraph *graph) {
  enum { MOST_ELEMENTS = 2 * PRERUN_MAX_RANK };
  for (int v = 0; v < graph->numValues; ++v) {
    MlirType type = mlirValueGetType(graph->constants.values[v].value);
    if (!typeHasStaticShape(type) || typeElementCount(type) > MOST_ELEMENTS)
      graph->steps[graph->constants.values[v].step].isSkipped = true;
  }
}

static void planAndReserve(Fold *fold) {
  Status status;
  do {
    destroyResults(fold);
    planStorage(&fold->graph, growthAllowance(fold->session, &fold->graph, fold->symbols));
    status =
        reserveResults(fold->session, &fold->graph, fold->evaluator, &fold->places, &fold->results);
  } while (status.code == CODE_RETRY);
}

/// Also drops the results that only dead ops would use, such as a function whose calls all folded.
static void findDeadCode(Fold *fold) {
  const Constants *constants = &fold->graph.constants;
  deadCodeAddRemovedSteps(&fold->dead, &fold->graph);
  size_t numLive = 0;
  for (ptrdiff_t i = 0; i < arrlen(fold->results); ++i) {
    Result *result = &fold->results[i];
    size_t numPlaces = 0;
    for (ptrdiff_t j = 0; j < arrlen(result->places); ++j)
      if (!deadCodeUsesOnly(&fold->dead, constants->values[result->places[j]].value))
        result->places[numPlaces++] = result->places[j];
    arrsetlen(result->places, numPlaces);
    if (numPlaces)
      fold->results[numLive++] = *result;
    else
      resultDestroy(result);
  }
  arrsetlen(fold->results, numLive);
}

static void nameResults(Fold *fold) {
  Names names = {.context = mlirOperationGetContext(fold->session->module)};
  for (ptrdiff_t i = 0; i < arrlen(fold->results); ++i)
    if (fold->results[i].form != FORM_INLINE)
      fold->results[i].name = namesTakeLike(
          &names, suggestName(fold->session, &fold->graph, fold->symbols, &fold->results[i]));
  namesDestroy(&names);
}

/// A TOSA model stays one, although absorb computes its new weights in linalg.
static bool isForFrontEnd(MlirValue value) {
  MlirOperation op = definingOp(value);
  return opIsFrontEnd(op) || (opHas(op, TRAIT_GENERIC) && feedsFrontEnd(value));
}

/// The canonicaliser would fold a cast into a loop, and so cut a tensor that grows there down to
/// its first size.
static MlirValue hideCastFromLoops(MlirValue constant, MlirValue place) {
  MlirOperation cast = definingOp(constant);
  MlirType type = mlirValueGetType(place);
  if (copyKindOf(cast) != COPY_RETYPE || typeHasStaticShape(type) || !mlirTypeIsARankedTensor(type))
    return constant;
  FOR_EACH_USE (use, place) {
    if (!opHas(mlirOpOperandGetOwner(use), TRAIT_ABSORBS_CASTS))
      continue;
    MlirValue opaque = emitOpaqueCast(cast, mlirOperationGetOperand(cast, 0), type);
    mlirOperationDestroy(cast);
    return opaque;
  }
  return constant;
}

/// `reported` is the result's position among the report's constants.
static void replacePlaces(Fold *fold, const Result *result, int reported) {
  bool isExported = result->form == FORM_EXPORTED;
  MlirAttribute attribute =
      isExported ? mlirAttributeGetNull() : attributeOfResult(fold->session, result);
  for (ptrdiff_t i = 0; i < arrlen(result->places); ++i) {
    MlirValue place = fold->graph.constants.values[result->places[i]].value;
    MlirOperation op = definingOp(place);
    MlirLocation location = mlirOperationGetLocation(op);
    MlirType type = mlirValueGetType(place);
    MlirValue constant = isExported
                             ? exportInsertLoad(fold->export, place, result)
                             : insertLiteral(op, location, attribute, type, isForFrontEnd(place));
    markNewConstant(constant);
    reportAddPlace(fold->session->report, definingOp(constant), reported);
    mlirValueReplaceAllUsesOfWith(place, hideCastFromLoops(constant, place));
  }
}

/// Returns the position of the first result among the report's constants.
static int describeInReport(Fold *fold) {
  WorkGraph *graph = &fold->graph;
  Report *report = fold->session->report;
  // The fold proper will tell what stays.
  for (int s = 0; fold->isForSizes && s < graph->numSteps; ++s)
    graph->steps[s].reason = REASON_NONE;
  int *entries = reportAddSteps(report, graph, OUTCOME_FOLDED);
  int first = (int)arrlen(report->constants);
  for (ptrdiff_t i = 0; i < arrlen(fold->results); ++i) {
    const Result *result = &fold->results[i];
    reportAddConstant(report, entries[graph->constants.values[result->places[0]].step],
                      result->name, bytesOf(&graph->values[result->places[0]]));
  }
  reportAddFreed(report, graph->freedBytes);
  for (ptrdiff_t i = 0; report->places && i < arrlen(fold->dead.dead); ++i)
    reportRemovePlace(report, fold->dead.dead[i]);
  free(entries);
  return first;
}

static Status runFold(Fold *fold, Checking checking) {
  Session *session = fold->session;
  Engine *engine = evaluatorEngine(fold->evaluator);
  if (fold->isForSizes)
    skipLargeSteps(&fold->graph);
  engine->declinesLargeJobs = session->options.dryRun && !fold->assumesNoStep;
  TRY(evaluateAll(&fold->graph, fold->evaluator, fold->symbols, checking));
  engine->declinesLargeJobs = session->options.dryRun;
  // Shape refinement and the cost of a call would believe a stand-in.
  if (engine->hasDeclined && mayHaveAssumedCounts(&fold->graph, session->module)) {
    fold->assumesNoStep = true;
    return STATUS_RETRY;
  }
  planAndReserve(fold);
  findDeadCode(fold);
  nameResults(fold);
  TRY(computeResults(engine, fold->results));
  markFoldedParameters(session, &fold->graph, fold->symbols);
  if (isExporting(&session->options) && !fold->isForSizes) {
    TRY(exportWrite(session, engine, &fold->dead, &fold->places, fold->results, &fold->export));
    if (session->options.dryRun)
      reportAssume(session->report, "large tensors differ from one another, unless they are one "
                                    "weight; an export stores identical ones once");
  }
  int firstReported = session->report ? describeInReport(fold) : 0;
  noteDeclinedWork(session, engine);
  growthSpend(session, &fold->graph, !fold->isForSizes);

  for (int i = 0; i < arrlen(fold->results); ++i)
    replacePlaces(fold, &fold->results[i], firstReported + i);
  fold->hasFolded = arrlen(fold->dead.dead) > 0;
  deadCodeErase(&fold->dead);
  // Before the export replaces the marked constants that it holds.
  if (!fold->isForSizes)
    copyWhereNewConstantsEscape(session->module);
  if (fold->export)
    exportFinish(fold->export);
  return STATUS_OK;
}

static Status attemptFold(Fold *fold, Checking checking) {
  Session *session = fold->session;
  AnalysisCache analyses = analysisCacheTake(&session->analyses, session->module);
  fold->symbols = analyses.symbols;
  fold->evaluator = evaluatorForSession(session, fold->symbols);
  fold->graph = workGraphCreate(analyses.constants, fold->symbols);
  if (exportsArguments(session))
    workGraphKeepFusedTransposes(&fold->graph);
  analyses.constants = (Constants){0};
  fold->dead = (DeadCode){.module = session->module, .symbols = fold->symbols};
  fold->places = exportPlacesCreate(session, fold->symbols);
  Status status = runFold(fold, checking);
  exportPlacesDestroy(&fold->places);
  destroyResults(fold);
  deadCodeDestroy(&fold->dead);
  workGraphDestroy(&fold->graph);
  evaluatorDestroy(fold->evaluator);
  analysisCacheDestroy(&analyses);
  return status;
}

/// Starts over after `earlier`, until no reason to do so is left.
static Status retryFold(const Fold *earlier) {
  Fold fold = {.session = earlier->session, .assumesNoStep = earlier->assumesNoStep};
  Status status = attemptFold(&fold, CHECK_AT_ONCE);
  return status.code == CODE_RETRY && fold.assumesNoStep != earlier->assumesNoStep
             ? retryFold(&fold)
             : status;
}

Status foldConstants(Session *session) {
  Fold first = {.session = session};
  Status status = attemptFold(&first, CHECK_AS_STORED);
  return status.code == CODE_RETRY ? retryFold(&first) : status;
}

Status foldSizes(Session *session, bool *hasFolded) {
  Fold fold = {.session = session, .isForSizes = true, .assumesNoStep = true};
  Status status = attemptFold(&fold, CHECK_AT_ONCE);
  *hasFolded = fold.hasFolded;
  return status;
}
