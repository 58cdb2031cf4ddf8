#include "passes/plan/hoistable.h"

#include "capi/core/data_type.h"
#include "passes/analysis/buffer_use.h"
#include "passes/analysis/traps.h"
#include "passes/ops/func/function.h"
#include "passes/ops/interpreter/converter.h"
#include "passes/ops/interpreter/scratch.h"
#include "passes/ops/model_dialect.h"
#include "passes/ops/roles.h"
#include "passes/plan/shared_arguments.h"

typedef struct {
  WorkGraph *graph;
  Purity purity;
  /// Per step: why it cannot move.
  Reason *reasons;
  /// Of the current function's entry block: the first op that has not been looked at, and whether
  /// one before it may end the program.
  MlirOperation next;
  bool isPastGuard;
} Restatement;

bool sessionWillHoist(const Session *session) {
  bool willHoist = session->options.hoist;
  FOR_EACH_NESTED_OP_SKIPPING (op, session->module, willHoist || opIsFuncFunction(op)) {
    MlirValue *arguments = !willHoist && opIsFuncFunction(op) ? constantArgumentsOf(op) : NULL;
    willHoist |= arguments != NULL;
    arrfree(arguments);
  }
  return willHoist;
}

/// Whether evaluation showed that the step does what no program should, and so that it never runs
/// or that the user should find it where it was.
static bool isFault(Reason reason) {
  return reason == REASON_DIVISION || reason == REASON_POISON || reason == REASON_OUT_OF_RANGE ||
         reason == REASON_UNINITIALISED || reason == REASON_ASSERTION;
}

/// Whether the ops around `op` are plain branches and loops, which run where their function does.
static bool canLeaveItsPlace(MlirOperation op) {
  while (!opIsHoistFunction(op = mlirOperationGetParentOperation(op)))
    if (!opHas(op, TRAIT_PLAIN_REGIONS) || bridgeOpIsIsolatedFromAbove(op))
      return false;
  return true;
}

/// Whether every call of the function reaches `op`. Steps must be asked about in their order.
static bool isAlwaysReached(Restatement *state, const HoistFunction *function, MlirOperation op) {
  if (!mlirBlockEqual(mlirOperationGetBlock(op), opBlock(function->op, 0)))
    return false;
  for (; !state->isPastGuard && !mlirOperationEqual(state->next, op);
       state->next = mlirOperationGetNextInBlock(state->next))
    // An op of a ModelDialect that depends on an input has not been lowered, and so looks unknown.
    state->isPastGuard = !opRowOf(state->next)->model && opMayExit(&state->purity, state->next);
  return !state->isPastGuard;
}

/// Whether an op in `root` names a symbol, other than by loading a global.
static bool namesSymbol(MlirOperation root) {
  FOR_EACH_NESTED_OP (op, root)
    if (!opAccessesGlobal(op) && opFindAttribute(op, mlirAttributeIsASymbolRef).ptr)
      return true;
  return false;
}

/// An initializer can call nothing, and holds a front end's op as the body of its lowering. It
/// needs none for a constant, a list, a cast, or a check that the types show to hold.
static bool fitsInitializer(MlirOperation op) {
  if (namesSymbol(op))
    return false;
  if (!opRowOf(op)->model) {
    FOR_EACH_NESTED_OP (inner, op)
      if (opRowOf(inner)->model)
        return false;
    return true;
  }
  if (opIsConstant(op))
    return mlirOperationGetNumResults(op) == 1 &&
           (opConstantValue(op).ptr ||
            elementOf(builtinTypeOf(resultType(op, 0))).kind == ELEMENT_NONE);
  if (opIsInlined(op) || !opRowOf(op)->converter)
    return opIsInlined(op) || opOnlyRetypes(op) ||
           (opHas(op, TRAIT_ASSERTS) && !mlirOperationGetNumResults(op) && !opMayTrap(op));
  MlirOperation lowered = converterLookup(op, NULL).function;
  return lowered.ptr && mlirBlockIsNull(mlirBlockGetNextInRegion(opBlock(lowered, 0))) &&
         !namesSymbol(lowered);
}

/// What is prepared from a sharded weight would lie whole on every device.
static Reason reasonOfArgument(const HoistFunction *function, MlirValue argument) {
  const ModelDialect *model = opTableModelDialect();
  if (model && model->isSharded && model->isSharded(argument))
    return REASON_SHARDED;
  return function->hasStableArguments ? REASON_NONE : REASON_CALLERS;
}

static Reason findReason(Restatement *state, const HoistFunction *function, int s) {
  const WorkGraph *graph = state->graph;
  const Step *step = &graph->constants.steps[s];
  if (step->kind == STEP_ARGUMENT)
    return reasonOfArgument(function, graph->constants.values[step->firstValue].value);
  if (isFault(graph->steps[s].forcedReason))
    return graph->steps[s].forcedReason;
  if (!canLeaveItsPlace(step->op) ||
      (function->target == HOIST_TO_INITIALIZER && !fitsInitializer(step->op)))
    return REASON_PLACE;
  FOR_EACH_INPUT (input, &graph->constants, step) {
    Reason reason = state->reasons[input->step];
    if (reason && input->isRead)
      return reason == REASON_CALLERS || reason == REASON_SHARDED ? reason : REASON_INPUT_STAYED;
  }
  if (isAlwaysReached(state, function, step->op)) {
    // An assertion that moves still comes before the steps that it guards.
    state->next = mlirOperationGetNextInBlock(step->op);
    return REASON_NONE;
  }
  return step->kind != STEP_ROOT && !stepIsAvailable(graph, s) && opMayTrap(step->op)
             ? REASON_GUARDED
             : REASON_NONE;
}

static void findReasons(Restatement *state, const HoistFunction *functions) {
  for (int s = 0; s < state->graph->numSteps; ++s)
    state->reasons[s] = REASON_PLACE;
  for (const HoistFunction *function = functions; function < functions + arrlen(functions);
       ++function) {
    if (!function->allowsHoisting)
      continue;
    state->next = mlirBlockGetFirstOperation(opBlock(function->op, 0));
    state->isPastGuard = false;
    for (ptrdiff_t i = 0; i < arrlen(function->steps); ++i)
      state->reasons[function->steps[i]] = findReason(state, function, function->steps[i]);
  }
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
  if (modelHasValueSemantics() && !mlirTypeIsARankedTensor(type))
    return false;
  return facts->elements && (mlirTypeIsAShaped(type) ? tensorFitsBuffer(type)
                                                     : mlirTypeEqual(storedTypeOf(type), type));
}

/// A later fold, with the values at hand, can still make a literal of what stays in place.
static void keepLiterals(WorkGraph *graph) {
  for (int s = graph->numSteps - 1; s >= 0; --s) {
    const Step *step = &graph->constants.steps[s];
    bool isLiteral = false;
    FOR_EACH_RESULT (v, step) {
      isLiteral |= graph->values[v].reason == REASON_LITERAL ||
                   valueMustBeLiteral(graph->constants.values[v].value);
    }
    if (!isLiteral)
      continue;
    FOR_EACH_RESULT (v, step) {
      graph->values[v].reason = graph->values[graph->values[v].original].reason = REASON_LITERAL;
    }
    FOR_EACH_INPUT (input, &graph->constants, step) {
      if (input->isRead)
        graph->values[input->value].reason = REASON_LITERAL;
    }
  }
}

/// A view costs the per-call path nothing, so it is worth storing only if that drops the rest of a
/// computed value. `isWeight` has a flag per value: whether it is a weight, or a view of one.
static bool isFreeView(const WorkGraph *graph, int s, bool *isWeight) {
  const Step *step = &graph->constants.steps[s];
  CopyKind copy = graph->steps[graph->steps[s].original].copy;
  isWeight[step->firstValue] = step->kind != STEP_WORK;
  bool isLoweredToView = opRowOf(step->op)->converter && copy && copy <= COPY_SLICE;
  if (!step->numInputs ||
      !(isLoweredToView || opIsView(step->op) || opHas(step->op, TRAIT_BRIDGES)))
    return false;
  int source = graph->constants.inputs[step->firstInput].value;
  isWeight[step->firstValue] = isWeight[source];
  return isWeight[source] ||
         graph->values[step->firstValue].elements == graph->values[source].elements;
}

/// Evaluation tells this of the ops whose inputs it has.
static CopyKind copyKindOfLowering(MlirOperation op) {
  MlirOperation lowered = converterLookup(op, NULL).function;
  return mlirOperationIsNull(lowered) ? COPY_NONE : copyKindOfFunction(lowered);
}

HoistFunction *restateForHoisting(WorkGraph *graph, BridgeSymbolCache *symbols) {
  Reason *reasons = allocate((size_t)graph->numSteps, sizeof(Reason));
  Restatement state = {graph,
                       {.calls = {.module = graph->constants.module, .symbols = symbols}},
                       .reasons = reasons};
  HoistFunction *functions = findHoistFunctions(graph, &state.purity.calls);
  shareNamedArguments(graph, functions, symbols);
  findReasons(&state, functions);
  purityDestroy(&state.purity);
  bool *isFoldable = allocate((size_t)graph->numValues, sizeof(bool));
  bool *isWeight = allocate((size_t)graph->numValues, sizeof(bool));
  for (int s = 0; s < graph->numSteps; ++s) {
    const Step *step = &graph->constants.steps[s];
    bool wasEvaluated = stepIsAvailable(graph, s);
    if (!wasEvaluated && opRowOf(step->op)->converter && !opIsInlined(step->op))
      graph->steps[s].copy = copyKindOfLowering(step->op);
    FOR_EACH_RESULT (v, step) {
      ValueFacts *value = &graph->values[v];
      MlirType type = builtinTypeOf(mlirValueGetType(graph->constants.values[v].value));
      isFoldable[v] = wasEvaluated && !value->reason;
      if (!wasEvaluated)
        takeFactsFromType(value, type);
      value->reason = isFreeView(graph, s, isWeight) ? REASON_VIEW
                      : !fitsGlobal(value, type)     ? REASON_NO_GLOBAL
                                                     : REASON_NONE;
    }
    graph->steps[s].isSkipped = false;
    // An assertion that is known to hold has no value to carry the reason.
    graph->steps[s].forcedReason =
        wasEvaluated && (reasons[s] || !step->numValues) ? REASON_FOLDABLE : reasons[s];
  }
  keepLiterals(graph);
  for (int v = 0; v < graph->numValues; ++v)
    if (isFoldable[v])
      graph->values[v].reason = REASON_FOLDABLE;
  graph->slicesNeedOnlyTheirRange = true;
  free(isFoldable);
  free(isWeight);
  free(reasons);
  return functions;
}
