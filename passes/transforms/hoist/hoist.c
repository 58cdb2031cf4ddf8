// Evaluation tells which constant steps must wait until run time, and the plan which of their
// values are worth a global. The steps are copied into the run-once function rather than moved,
// since the per-call path may need some of them too.

#include "passes/transforms/hoist/hoist.h"

#include "mlir-c/Dialect/Arith.h"
#include "mlir-c/Dialect/Func.h"
#include "mlir-c/Dialect/MLProgram.h"
#include "mlir-c/Dialect/SCF.h"
#include "mlir-c/Dialect/Tensor.h"
#include "passes/ops/literal.h"
#include "passes/ops/model_dialect.h"
#include "passes/plan/copies.h"
#include "passes/plan/dead_code.h"
#include "passes/plan/dry_run.h"
#include "passes/plan/evaluate.h"
#include "passes/plan/growth.h"
#include "passes/plan/names.h"
#include "passes/plan/report_steps.h"
#include "passes/plan/shared_arguments.h"
#include "passes/transforms/hoist/globals.h"
#include "passes/transforms/hoist/initializer.h"
#include "passes/transforms/hoist/pre_run.h"
#include "passes/transforms/hoist/prepared.h"
#include "passes/transforms/hoist/shared_globals.h"

/// What one function gains. Both ops are null if nothing is hoisted from it, and the flag unless
/// its target is HOIST_TO_GLOBALS.
typedef struct {
  bool isWanted;
  /// Its stored values, as an stb_ds array.
  int *stored;
  MlirOperation preRun, flag;
  /// Null unless it shares a value that is made from arguments. See shared_globals.h.
  MlirOperation compute, validFlag;
  /// For HOIST_TO_RESULTS: the values of `preRun` that the function's new arguments take.
  MlirValue *prepared;
} Addition;

typedef struct {
  MlirOperation module;
  /// As wide as a pointer, since a key must have no padding.
  intptr_t original;
} HoistedKey;

typedef struct {
  Session *session;
  BridgeSymbolCache *symbols;
  WorkGraph graph;
  /// An stb_ds array, and an addition for each.
  HoistFunction *functions;
  Addition *additions;
  /// Per original value that is made from arguments: an stb_ds array of the functions that store
  /// it.
  int **sharers;
  /// Per such value that is shared: the function that clears their flags, once there is one.
  MlirOperation *invalidators;
  /// Per step, its entry in the report. Null without one.
  int *entries;
  Names names;
  /// Functions that compute the same value share its global.
  struct {
    HoistedKey key;
    MlirOperation value;
  } *globals;
  /// stb_ds arrays: the loads of hoisted values, and the other tensors that hoisting keeps from
  /// being overwritten. Those are weights, and the values that repeated steps now share.
  MlirValue *loads, *locals;
} Hoist;

void hoistAddDependentDialects(MlirDialectRegistry registry) {
  MlirDialectHandle dialects[] = {mlirGetDialectHandle__arith__(), mlirGetDialectHandle__func__(),
                                  mlirGetDialectHandle__ml_program__(),
                                  mlirGetDialectHandle__scf__(), mlirGetDialectHandle__tensor__()};
  for (size_t i = 0; i < COUNT_OF(dialects); ++i)
    mlirDialectHandleInsertDialect(dialects[i], registry);
  copiesAddDependentDialects(registry);
}

static int countStepsOverBudget(const WorkGraph *graph) {
  int count = 0;
  for (int s = 0; s < graph->numSteps; ++s)
    count += stepStaysForGrowth(graph, s);
  return count;
}

/// Each function normally has its own globals, as its arguments may differ from the others'. If
/// those do not fit the budget, functions share them. That saves the work whenever the arguments
/// turn out to be equal.
static void trySharingLikeArguments(Hoist *hoist, Allowance allowance) {
  WorkGraph *graph = &hoist->graph, shared = *graph;
  size_t stepBytes = (size_t)graph->numSteps * sizeof(StepFacts);
  size_t valueBytes = (size_t)graph->numValues * sizeof(ValueFacts);
  shared.steps = memcpy(allocate(stepBytes, 1), graph->steps, stepBytes);
  shared.values = memcpy(allocate(valueBytes, 1), graph->values, valueBytes);
  bool isPaired = shareLikeArguments(&shared, hoist->functions, hoist->symbols);
  if (isPaired)
    planStorage(&shared, allowance);
  bool isBetter = isPaired && countStepsOverBudget(&shared) < countStepsOverBudget(graph);
  free(isBetter ? graph->steps : shared.steps);
  free(isBetter ? graph->values : shared.values);
  if (isBetter)
    *graph = shared;
}

static Status plan(Hoist *hoist) {
  Session *session = hoist->session;
  Evaluator *evaluator = evaluatorForSession(session, hoist->symbols);
  Status status = evaluateAll(&hoist->graph, evaluator, hoist->symbols, CHECK_AT_ONCE);
  noteDeclinedWork(session, evaluatorEngine(evaluator));
  evaluatorDestroy(evaluator);
  TRY(status);
  hoist->functions = restateForHoisting(&hoist->graph, hoist->symbols);
  hoist->additions = allocate(arrlenu(hoist->functions), sizeof(Addition));
  Allowance allowance = growthAllowance(session, &hoist->graph, hoist->symbols);
  planStorage(&hoist->graph, allowance);
  if (hoist->graph.isOverBudget)
    trySharingLikeArguments(hoist, allowance);
  growthSpend(session, &hoist->graph, true);
  return STATUS_OK;
}

/// A function with nothing to store is left as it is, unless it passes weights to one that has.
static void chooseFunctions(Hoist *hoist) {
  const HoistFunction *functions = hoist->functions;
  for (int f = 0; f < arrlen(functions); ++f) {
    for (ptrdiff_t i = 0; i < arrlen(functions[f].steps); ++i)
      FOR_EACH_RESULT (v, &hoist->graph.constants.steps[functions[f].steps[i]])
        if (hoist->graph.values[v].isStored)
          arrput(hoist->additions[f].stored, v);
    for (int g = f; hoist->additions[f].stored && g >= 0 && !hoist->additions[g].isWanted;
         g = functions[g].argumentSource)
      hoist->additions[g].isWanted = true;
  }
  for (int f = 0; f < arrlen(functions); ++f)
    for (ptrdiff_t i = 0; !hoist->additions[f].isWanted && i < arrlen(functions[f].steps); ++i)
      hoist->graph.steps[functions[f].steps[i]].stays = true;
}

static MlirStringRef takeName(Hoist *hoist, MlirOperation symbol, const char *suffix) {
  char *wanted = formatText("%.*s%s", REF_ARGS(symbolName(symbol)), suffix);
  MlirStringRef name = namesTakeLike(&hoist->names, ref(wanted));
  free(wanted);
  return name;
}

static void addPreRuns(Hoist *hoist) {
  const HoistFunction *functions = hoist->functions;
  MlirType bit = mlirIntegerTypeGet(hoist->names.context, 1);
  FOR_EACH_NESTED_OP_SKIPPING (op, hoist->session->module, opIsHoistFunction(op))
    namesTake(&hoist->names, symbolName(op));
  for (int f = 0; f < arrlen(functions); ++f) {
    Addition *addition = &hoist->additions[f];
    if (!addition->isWanted)
      continue;
    addition->preRun = insertPreRun(&functions[f], takeName(hoist, functions[f].op, "_pre_run"));
    markHoisted(functions[f].op);
    if (functions[f].target == HOIST_TO_GLOBALS)
      addition->flag = insertGlobal(addition->preRun, mlirOperationGetLocation(functions[f].op),
                                    takeName(hoist, addition->preRun, ".due"), bit, true);
  }
  // New weights make a callee's values stale. This comes first, as a step may call it.
  for (int f = 0; f < arrlen(functions); ++f)
    if (hoist->additions[f].isWanted && functions[f].argumentSource >= 0)
      setFlag(hoist->additions[functions[f].argumentSource].preRun, hoist->additions[f].flag, true);
}

static bool isShared(const Hoist *hoist, int v) {
  return arrlen(hoist->sharers[hoist->graph.values[v].original]) > 1;
}

/// Finds the functions that share a value made from arguments, and gives each what it needs to do
/// without the global.
static void addComputes(Hoist *hoist) {
  bool *isFromArguments = findStepsFromArguments(&hoist->graph);
  for (int f = 0; f < arrlen(hoist->functions); ++f)
    for (ptrdiff_t i = 0; i < arrlen(hoist->additions[f].stored); ++i) {
      int original = hoist->graph.values[hoist->additions[f].stored[i]].original;
      int **sharers = &hoist->sharers[original];
      if (isFromArguments[hoist->graph.constants.values[original].step] &&
          (!*sharers || arrlast(*sharers) != f))
        arrput(*sharers, f);
    }
  free(isFromArguments);
  for (int f = 0; f < arrlen(hoist->functions); ++f) {
    Addition *addition = &hoist->additions[f];
    for (ptrdiff_t i = 0; !addition->compute.ptr && i < arrlen(addition->stored); ++i) {
      if (!isShared(hoist, addition->stored[i]))
        continue;
      addition->compute = insertCompute(&hoist->functions[f], addition->preRun,
                                        takeName(hoist, addition->preRun, ".compute"));
      addition->validFlag = insertGlobal(addition->preRun, mlirOperationGetLocation(addition->flag),
                                         takeName(hoist, addition->preRun, ".valid"),
                                         globalType(addition->flag), false);
    }
  }
}

static void reportStored(Hoist *hoist, int v, MlirStringRef name) {
  if (hoist->entries)
    reportAddGlobal(hoist->session->report, hoist->entries[hoist->graph.constants.values[v].step],
                    name, bytesOf(&hoist->graph.values[v]));
}

static MlirOperation globalFor(Hoist *hoist, const Addition *addition, int v) {
  MlirValue value = hoist->graph.constants.values[v].value;
  MlirOperation preRun = addition->preRun;
  HoistedKey key = {mlirOperationGetParentOperation(preRun), hoist->graph.values[v].original};
  if (hmgeti(hoist->globals, key) < 0) {
    MlirStringRef name = takeName(hoist, preRun, ".value");
    MlirLocation location = mlirValueGetLocation(value);
    MlirType type = mlirValueGetType(value), own = globalTypeFor(builtinTypeOf(type), type);
    hmput(hoist->globals, key,
          addition->flag.ptr ? insertGlobal(preRun, location, name, type, 0)
                             : insertBefore(preRun, createGlobal(location, name, own, false)));
    reportStored(hoist, v, name);
  }
  return hmget(hoist->globals, key);
}

/// Stores each value once, and loads it where it was computed, or before the loop or branch there.
static void passThroughGlobals(Hoist *hoist, const Addition *addition, MlirValue *copies) {
  for (ptrdiff_t i = 0; i < arrlen(addition->stored); ++i) {
    int v = addition->stored[i];
    MlirValue place = hoist->graph.constants.values[v].value;
    MlirValue *copy = &copies[hoist->graph.values[v].original];
    MlirLocation location = mlirValueGetLocation(place);
    MlirOperation global = globalFor(hoist, addition, v);
    if (!mlirValueIsNull(*copy))
      insertGlobalStore(mlirBlockGetTerminator(opBlock(addition->preRun, 0)), location, global,
                        *copy);
    *copy = (MlirValue){NULL};
    if (isShared(hoist, v))
      continue;
    arrput(hoist->loads, insertGlobalLoad(outermostInFunction(definingOp(place)), location, global,
                                          mlirValueGetType(place)));
    mlirValueReplaceAllUsesOfWith(place, arrlast(hoist->loads));
  }
}

static MlirOperation invalidatorFor(Hoist *hoist, const Addition *addition, MlirOperation global,
                                    int original) {
  if (!hoist->invalidators[original].ptr) {
    MlirOperation *flags = NULL;
    for (ptrdiff_t s = 0; s < arrlen(hoist->sharers[original]); ++s)
      arrput(flags, hoist->additions[hoist->sharers[original][s]].validFlag);
    hoist->invalidators[original] =
        insertInvalidator(addition->preRun, takeName(hoist, global, ".invalidate"), flags);
    arrfree(flags);
  }
  return hoist->invalidators[original];
}

/// Makes the run-once function get its values by a call, and leaves those in `copies`. The per-call
/// path then takes each shared one from its global or from such a call.
static void passThroughSharedGlobals(Hoist *hoist, int f, MlirValue *copies) {
  const Addition *addition = &hoist->additions[f];
  // An stb_ds set of the original values, in the order of the results.
  struct {
    int key;
  } *originals = NULL;
  MlirValue *results = NULL;
  SharedValue *shared = NULL;
  for (ptrdiff_t i = 0; i < arrlen(addition->stored); ++i) {
    int v = addition->stored[i], original = hoist->graph.values[v].original;
    bool isNew = hmgeti(originals, original) < 0;
    if (isNew) {
      hmputs(originals, (typeof(*originals)){original});
      arrput(results, copies[original]);
    }
    if (isShared(hoist, v))
      arrput(shared, ((SharedValue){hoist->graph.constants.values[v].value,
                                    globalFor(hoist, addition, v), hmgeti(originals, original)}));
  }
  MlirOperation call = insertCallOfCompute(addition->preRun, addition->compute, results);
  for (ptrdiff_t i = 0; i < hmlen(originals); ++i) {
    int original = originals[i].key;
    copies[original] = mlirOperationGetResult(call, i);
    if (!isShared(hoist, original))
      continue;
    MlirOperation global = globalFor(hoist, addition, original);
    clearFlagsOnChange(addition->preRun, global, copies[original],
                       invalidatorFor(hoist, addition, global, original));
  }
  setFlag(addition->preRun, addition->validFlag, true);
  loadOrCompute(&hoist->functions[f], addition->validFlag, addition->compute, shared,
                &hoist->loads);
  arrfree(shared);
  arrfree(results);
  hmfree(originals);
}

/// As passThroughGlobals. A global that an earlier function's initializer sets is only loaded.
static void passThroughInitializer(Hoist *hoist, const Addition *addition,
                                   const MlirValue *copies) {
  MlirOperation *globals = NULL;
  MlirValue *values = NULL;
  for (ptrdiff_t i = 0; i < arrlen(addition->stored); ++i) {
    int v = addition->stored[i];
    ptrdiff_t numBefore = hmlen(hoist->globals);
    MlirOperation global = globalFor(hoist, addition, v);
    if (hmlen(hoist->globals) > numBefore) {
      arrput(globals, global);
      arrput(values, copies[hoist->graph.values[v].original]);
    }
    MlirValue place = hoist->graph.constants.values[v].value;
    MlirLocation location = mlirValueGetLocation(place);
    MlirOperation anchor = outermostInFunction(definingOp(place));
    mlirValueReplaceAllUsesOfWith(
        place,
        insertCasts(anchor, location, emitLoad(anchor, location, global), mlirValueGetType(place)));
  }
  setResults(addition->preRun, values);
  turnIntoInitializer(addition->preRun, globals);
  arrfree(globals);
  arrfree(values);
}

/// Gives the function a new argument for each distinct value.
static void passThroughArguments(Hoist *hoist, MlirOperation function, Addition *addition,
                                 const MlirValue *copies) {
  struct {
    int key;
    MlirValue value;
  } *arguments = NULL;
  for (ptrdiff_t i = 0; i < arrlen(addition->stored); ++i) {
    int v = addition->stored[i], original = hoist->graph.values[v].original;
    MlirValue place = hoist->graph.constants.values[v].value;
    if (hmgeti(arguments, original) < 0) {
      hmput(arguments, original,
            mlirBlockAddArgument(opBlock(function, 0), mlirValueGetType(place),
                                 mlirValueGetLocation(place)));
      arrput(addition->prepared, copies[original]);
      reportStored(hoist, v, takeName(hoist, addition->preRun, ".value"));
    }
    mlirValueReplaceAllUsesOfWith(place, hmget(arguments, original));
  }
  hmfree(arguments);
}

static void eraseMovedSteps(Hoist *hoist) {
  DeadCode dead = {.module = hoist->session->module, .symbols = bridgeSymbolCacheCreate()};
  deadCodeAddRemovedSteps(&dead, &hoist->graph);
  deadCodeErase(&dead);
  bridgeSymbolCacheDestroy(dead.symbols);
  deadCodeDestroy(&dead);
}

/// Appends the function's arguments, and the results of the ops directly in it.
static void collectValues(MlirOperation function, MlirValue **values) {
  MlirBlock body = opBlock(function, 0);
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(body); ++i)
    arrput(*values, mlirBlockGetArgument(body, i));
  FOR_EACH_OP (op, body) {
    for (intptr_t i = 0; i < mlirOperationGetNumResults(op); ++i)
      arrput(*values, mlirOperationGetResult(op, i));
  }
}

static void rewrite(Hoist *hoist) {
  const HoistFunction *functions = hoist->functions;
  MlirValue *copies = allocate((size_t)hoist->graph.numValues, sizeof(MlirValue));
  addPreRuns(hoist);
  hoist->sharers = allocate((size_t)hoist->graph.numValues, sizeof(int *));
  hoist->invalidators = allocate((size_t)hoist->graph.numValues, sizeof(MlirOperation));
  addComputes(hoist);
  for (int f = 0; f < arrlen(functions); ++f) {
    Addition *addition = &hoist->additions[f];
    if (!addition->isWanted)
      continue;
    MlirOperation worker = addition->compute.ptr ? addition->compute : addition->preRun;
    copySteps(&hoist->graph, &functions[f], worker, hoist->symbols, copies);
    if (functions[f].target == HOIST_TO_RESULTS) {
      passThroughArguments(hoist, functions[f].op, addition, copies);
    } else if (functions[f].target == HOIST_TO_INITIALIZER) {
      passThroughInitializer(hoist, addition, copies);
    } else {
      collectValues(worker, &hoist->locals);
      if (addition->compute.ptr)
        passThroughSharedGlobals(hoist, f, copies);
      passThroughGlobals(hoist, addition, copies);
      setFlag(addition->preRun, addition->flag, false);
      insertFirstCall(&functions[f], addition->preRun, addition->flag);
      protectArguments(&hoist->graph, &functions[f], worker, &hoist->locals);
    }
    arrfree(addition->stored);
  }
  free(copies);
  for (int v = 0; v < hoist->graph.numValues; ++v)
    arrfree(hoist->sharers[v]);
  free(hoist->sharers);
  free(hoist->invalidators);
  copyWhereValuesEscape(hoist->session->module, hoist->loads, READ_ONLY_LOADS);
  copyWhereValuesEscape(hoist->session->module, hoist->locals, READ_ONLY_LOCALS);
  eraseMovedSteps(hoist);
  for (int f = 0; f < arrlen(functions); ++f) {
    Addition *addition = &hoist->additions[f];
    if (addition->prepared)
      takePreparedWeights(&functions[f], addition->preRun, &addition->prepared);
    arrfree(addition->prepared);
  }
}

Status hoistConstants(Session *session) {
  Hoist hoist = {.session = session,
                 .symbols = bridgeSymbolCacheCreate(),
                 .names.context = mlirOperationGetContext(session->module)};
  hoist.graph = workGraphCreate(findConstants(session->module, hoist.symbols), hoist.symbols);
  if (!modelUsesGlobals())
    workGraphKeepFusedTransposes(&hoist.graph);
  Status status = plan(&hoist);
  if (isOk(status)) {
    chooseFunctions(&hoist);
    if (session->report)
      hoist.entries = reportAddSteps(session->report, &hoist.graph, OUTCOME_HOISTED);
    rewrite(&hoist);
  }
  hmfree(hoist.globals);
  arrfree(hoist.loads);
  arrfree(hoist.locals);
  namesDestroy(&hoist.names);
  free(hoist.entries);
  free(hoist.additions);
  hoistFunctionsDestroy(hoist.functions);
  workGraphDestroy(&hoist.graph);
  bridgeSymbolCacheDestroy(hoist.symbols);
  return status;
}
