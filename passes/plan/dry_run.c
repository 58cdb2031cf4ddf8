#include "passes/plan/dry_run.h"

#include "passes/analysis/dynamic_shapes.h"
#include "passes/ops/interpreter/rule.h"
#include "passes/plan/reasons.h"

#include <sys/mman.h>

Buffer *standInBuffer(int64_t bytes) {
  size_t size = (size_t)maxInt(bytes, 1);
  return bufferAdoptMapping(
      mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0), size);
}

/// Null unless the type tells the shape.
static Value *standInValue(Engine *engine, MlirType type) {
  int size = elementOf(type).size;
  Shape shape;
  if (!size || !shapeOfType(engine, type, &shape) || !shapeIsValid(engine, &shape))
    return NULL;
  Buffer *zeros = standInBuffer(shapeElements(&shape) * size);
  Value *value = zeros ? valueOfMemory(&shape, size, zeros, 0) : NULL;
  bufferRelease(zeros);
  return value;
}

static bool bindStandIns(Evaluator *evaluator, MlirOperation op) {
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); ++i) {
    Value *value = standInValue(&evaluator->engine, builtinTypeOf(resultType(op, i)));
    if (!value)
      return false;
    evaluatorBind(evaluator, mlirOperationGetResult(op, i), value);
  }
  return true;
}

Status runOrAssume(Evaluator *evaluator, MlirOperation op,
                   Status (*run)(Evaluator *, MlirOperation), bool *isAssumed) {
  Engine *engine = &evaluator->engine;
  bool hadDeclined = engine->hasDeclined;
  engine->hasDeclined = false;
  engine->declinesOpenLoops = engine->declinesLargeJobs && *isAssumed;
  Status status = run(evaluator, op);
  engine->declinesOpenLoops = false;
  bool isExcused = status.code == CODE_STAYS && engine->declinesLargeJobs &&
                   (engine->hasDeclined || (*isAssumed && reasonIsAboutElements(status.reason)));
  engine->hasDeclined |= hadDeclined;
  if (!isExcused)
    return status;
  if (bindStandIns(evaluator, op)) {
    *isAssumed = true;
    return STATUS_OK;
  }
  // Only running the op tells a dynamic shape.
  engine->declinesLargeJobs = false;
  status = run(evaluator, op);
  engine->declinesLargeJobs = true;
  return status;
}

/// As a bound, or in a condition.
static bool mayCountTrips(MlirValue value) {
  FOR_EACH_USE (use, value) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    if (opFlow(user) || opFlow(mlirOperationGetParentOperation(user)))
      return true;
  }
  return false;
}

bool mayHaveAssumedCounts(const WorkGraph *graph, MlirOperation module) {
  bool hasAny = false;
  for (int v = 0; v < graph->numValues; ++v) {
    MlirValue value = graph->constants.values[v].value;
    if (!graph->steps[graph->constants.values[v].step].isAssumed ||
        graph->values[v].elements > PRERUN_MAX_RANK ||
        elementOf(builtinTypeOf(mlirValueGetType(value))).kind != ELEMENT_INTEGER)
      continue;
    if (mayCountTrips(value))
      return true;
    hasAny = true;
  }
  return hasAny && hasDynamicShape(module);
}

Reason unlessDeclined(Session *session, const Engine *engine, Reason reason) {
  if (reason != REASON_WORK || !engine->hasDeclined)
    return reason;
  reportAssume(session->report,
               "large weights pass the tests of range and precision that absorbing "
               "and merging make, and are initialised");
  return REASON_NONE;
}

void noteDeclinedWork(Session *session, const Engine *engine) {
  if (session->options.dryRun && (engine->hasDeclined || engine->hasDeferredChecks))
    reportAssume(session->report,
                 "the ops on large values that were not computed meet their requirements, such as "
                 "indices in range, finish within max-work, and give no splat");
}

MlirStringRef resourceKeyFor(const Session *session, MlirStringRef name) {
  if (!session->options.dryRun)
    return name;
  char *text = formatText("dry_run.%.*s", REF_ARGS(name));
  MlirIdentifier key = mlirIdentifierGet(mlirOperationGetContext(session->module), ref(text));
  free(text);
  return mlirIdentifierStr(key);
}
