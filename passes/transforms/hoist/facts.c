#include "passes/transforms/hoist/facts.h"

#include "capi/core/data_type.h"
#include "passes/analysis/traps.h"
#include "passes/ops/roles.h"

typedef struct {
  WorkGraph *graph;
  Purity *purity;
  /// Per step: why it cannot move.
  Reason *bars;
  /// Of the current function's entry block: the first op that has not been looked at, and whether
  /// one before it may end the program.
  MlirOperation next;
  bool isPastGuard;
} Restatement;

/// Whether evaluation showed that the step does what no program should, and so that it never runs
/// or that the user should find it where it was.
static bool isFault(Reason failure) {
  return failure == REASON_DIVISION || failure == REASON_POISON || failure == REASON_OUT_OF_RANGE ||
         failure == REASON_UNINITIALISED || failure == REASON_ASSERTION;
}

/// Whether the ops around `op` are plain branches and loops, which run where their function does.
static bool canLeaveItsPlace(MlirOperation op) {
  while (!opIs(op = mlirOperationGetParentOperation(op), "func.func"))
    if (!opHas(op, TRAIT_PLAIN_REGIONS) || bridgeOpIsIsolatedFromAbove(op))
      return false;
  return true;
}

/// Whether every call of the function reaches `op`. Steps must be asked about in their order.
static bool isAlwaysReached(Restatement *state, const Function *function, MlirOperation op) {
  if (!mlirBlockEqual(mlirOperationGetBlock(op), opBlock(function->op, 0)))
    return false;
  for (; !state->isPastGuard && !mlirOperationEqual(state->next, op);
       state->next = mlirOperationGetNextInBlock(state->next))
    state->isPastGuard = opMayExit(state->purity, state->next);
  return !state->isPastGuard;
}

static Reason findBar(Restatement *state, const Function *function, int s) {
  const WorkGraph *graph = state->graph;
  const Step *step = &graph->constants.steps[s];
  if (step->kind == STEP_ARGUMENT)
    return function->isSteady ? REASON_NONE : REASON_CALLERS;
  if (isFault(graph->steps[s].failure))
    return graph->steps[s].failure;
  if (!canLeaveItsPlace(step->op))
    return REASON_PLACE;
  FOR_EACH_INPUT (input, &graph->constants, step) {
    Reason bar = state->bars[graph->constants.values[input->value].step];
    if (bar && input->isRead)
      return bar == REASON_CALLERS ? bar : REASON_INPUT_STAYED;
  }
  if (isAlwaysReached(state, function, step->op)) {
    // An assertion that moves still comes before the steps that it guards.
    state->next = mlirOperationGetNextInBlock(step->op);
    return REASON_NONE;
  }
  bool wasEvaluated = !graph->steps[s].failure;
  return step->kind != STEP_ROOT && !wasEvaluated && opMayTrap(step->op) ? REASON_GUARDED
                                                                         : REASON_NONE;
}

static Reason *findBars(WorkGraph *graph, const Functions *functions, Purity *purity) {
  Restatement state = {
      graph, purity, allocate((size_t)graph->numSteps, sizeof(Reason)), {NULL}, false};
  for (int s = 0; s < graph->numSteps; ++s)
    state.bars[s] = REASON_PLACE;
  for (ptrdiff_t f = 0; f < arrlen(functions->all); ++f) {
    const Function *function = &functions->all[f];
    state.next = mlirBlockGetFirstOperation(opBlock(function->op, 0));
    state.isPastGuard = false;
    for (ptrdiff_t i = 0; function->isOpen && i < arrlen(function->steps); ++i)
      state.bars[function->steps[i]] = findBar(&state, function, function->steps[i]);
  }
  return state.bars;
}

static void takeFactsFromType(ValueFacts *facts, MlirType type) {
  Element element = elementOf(type);
  int64_t elements = typeHasStaticShape(type) ? typeElementCount(type) : 0;
  if (element.kind == ELEMENT_NONE || saturatingMultiply(elements, element.size) == INT64_MAX)
    return;
  facts->elements = elements;
  facts->size = element.size;
  facts->bits = element.bits;
}

/// Whether stock passes can lower a global that holds a value of this type.
static bool fitsGlobal(const ValueFacts *facts, MlirType type) {
  bool isPlain = mlirTypeIsARankedTensor(type)
                     ? mlirAttributeIsNull(mlirRankedTensorTypeGetEncoding(type))
                     : !mlirTypeIsAShaped(type);
  return isPlain && facts->elements && mlirTypeEqual(storedTypeOf(type), elementTypeOf(type));
}

/// A later fold, with the values at hand, can still make a literal of what stays in place.
static void keepLiterals(WorkGraph *graph) {
  for (int s = graph->numSteps - 1; s >= 0; --s) {
    const Step *step = &graph->constants.steps[s];
    bool isLiteral = false;
    FOR_EACH_RESULT (v, step) {
      isLiteral |= graph->values[v].obstacle == REASON_LITERAL ||
                   valueMustBeLiteral(graph->constants.values[v].value);
    }
    if (!isLiteral)
      continue;
    FOR_EACH_RESULT (v, step) {
      graph->values[v].obstacle = graph->values[graph->values[v].original].obstacle =
          REASON_LITERAL;
    }
    FOR_EACH_INPUT (input, &graph->constants, step) {
      if (input->isRead)
        graph->values[input->value].obstacle = REASON_LITERAL;
    }
  }
}

/// A view costs the per-call path nothing, so it is worth storing only if that drops the rest of a
/// computed value. `isWeight` has a flag per value: whether it is a weight, or a view of one.
static bool isFreeView(const WorkGraph *graph, const Step *step, bool *isWeight) {
  isWeight[step->firstValue] = step->kind != STEP_WORK;
  if (!step->numInputs || !opIsView(step->op))
    return false;
  int source = graph->constants.inputs[step->firstInput].value;
  isWeight[step->firstValue] = isWeight[source];
  return isWeight[source] ||
         graph->values[step->firstValue].elements == graph->values[source].elements;
}

void restateForHoisting(WorkGraph *graph, const Functions *functions, Purity *purity) {
  Reason *bars = findBars(graph, functions, purity);
  bool *isFoldable = allocate((size_t)graph->numValues, sizeof(bool));
  bool *isWeight = allocate((size_t)graph->numValues, sizeof(bool));
  for (int s = 0; s < graph->numSteps; ++s) {
    const Step *step = &graph->constants.steps[s];
    bool wasEvaluated = !graph->steps[s].failure;
    FOR_EACH_RESULT (v, step) {
      ValueFacts *value = &graph->values[v];
      MlirType type = mlirValueGetType(graph->constants.values[v].value);
      isFoldable[v] = wasEvaluated && !value->obstacle;
      if (!wasEvaluated)
        takeFactsFromType(value, type);
      value->obstacle = isFreeView(graph, step, isWeight) ? REASON_VIEW
                        : !fitsGlobal(value, type)        ? REASON_NO_GLOBAL
                                                          : REASON_NONE;
    }
    // An assertion that is known to hold has no value to carry an obstacle.
    graph->steps[s].failure =
        wasEvaluated && (bars[s] || !step->numValues) ? REASON_FOLDABLE : bars[s];
  }
  keepLiterals(graph);
  for (int v = 0; v < graph->numValues; ++v)
    if (isFoldable[v])
      graph->values[v].obstacle = REASON_FOLDABLE;
  graph->slicesNeedOnlyTheirRange = true;
  free(isFoldable);
  free(isWeight);
  free(bars);
}
