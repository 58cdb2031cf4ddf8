#include "passes/plan/hoist_functions.h"

#include "passes/analysis/entry.h"
#include "passes/analysis/symbol_uses.h"
#include "passes/ops/func/function.h"
#include "passes/ops/roles.h"

MlirValue *constantArgumentsOf(MlirOperation function) {
  MlirValue *arguments = NULL;
  MlirBlock entry = opBlock(function, 0);
  for (intptr_t i = 0; !mlirBlockIsNull(entry) && i < mlirBlockGetNumArguments(entry); ++i)
    if (isConstantArgument(mlirBlockGetArgument(entry, i)))
      arrput(arguments, mlirBlockGetArgument(entry, i));
  return arguments;
}

bool opIsHoistFunction(MlirOperation op) {
  return opIsFuncFunction(op) || (opHas(op, TRAIT_FUNCTION) && opIsFunctionLike(op));
}

MlirOperation outermostInFunction(MlirOperation op) {
  while (!mlirOperationIsNull(op) && !opIsHoistFunction(mlirOperationGetParentOperation(op)))
    op = mlirOperationGetParentOperation(op);
  return op;
}

static bool liesInStep(WorkGraph *graph, MlirOperation op) {
  for (; !opIsHoistFunction(op); op = mlirOperationGetParentOperation(op))
    if (mlirOperationGetNumResults(op) &&
        constantsFind(&graph->constants, mlirOperationGetResult(op, 0)) >= 0)
      return true;
  return false;
}

/// Does nothing unless all the function's callers have been judged. So a function that recursion or
/// a pointer can reach never is.
static void judge(WorkGraph *graph, const CallNode *node, HoistFunction *all,
                  HoistFunction *function) {
  bool isInternal = !hostMayCall(function->op);
  bool runsOnce = node->calls && isInternal, hasStableArguments = true;
  for (ptrdiff_t c = 0; c < arrlen(node->calls); ++c) {
    if (node->callers[c] < 0 || !all[node->callers[c]].isJudged)
      return;
    const HoistFunction *caller = &all[node->callers[c]];
    runsOnce &= caller->runsOnce || liesInStep(graph, node->calls[c]);
    // The host's weights need not be those that the module passes. A run-time value never counts,
    // even if all calls pass the same one: the host may call their caller again with other inputs.
    for (ptrdiff_t i = 0; hasStableArguments && i < arrlen(function->arguments); ++i) {
      intptr_t n = mlirBlockArgumentGetArgNumber(function->arguments[i]);
      hasStableArguments = isInternal && caller->hasStableArguments &&
                           haveSameOriginal(graph, mlirOperationGetOperand(node->calls[0], n),
                                            mlirOperationGetOperand(node->calls[c], n));
    }
  }
  function->isJudged = true;
  function->isOnlyForHost = !node->calls;
  function->runsOnce = runsOnce;
  function->allowsHoisting &= !runsOnce;
  function->hasStableArguments = hasStableArguments;
  // Where an argument of one caller reaches it, no other can pass the same.
  if (hasStableArguments && node->callers && function->arguments &&
      all[node->callers[0]].arguments) {
    function->argumentSource = node->callers[0];
    // The caller's run-once function must renew this one's values, so the caller needs one.
    function->hasStableArguments = all[function->argumentSource].allowsHoisting;
  }
}

static HoistFunction describeFunction(MlirOperation op) {
  MlirOperation module = mlirOperationGetParentOperation(op);
  if (!opIsHoistFunction(op) || !functionHasBody(op) || !opIsModule(module) ||
      (modelHasValueSemantics() && !opLiesOnlyInModules(op)))
    return (HoistFunction){op, .argumentSource = -1};
  bool allowsHoisting = mlirAttributeIsNull(opAttribute(op, HOISTED_ATTRIBUTE)) &&
                        mlirAttributeIsNull(opAttribute(op, RUNS_ONCE_ATTRIBUTE));
  // Only the signature of a func.func can change.
  if (!opIsFuncFunction(op))
    return (HoistFunction){op, true, allowsHoisting, .argumentSource = -1,
                           .target = HOIST_TO_INITIALIZER};
  MlirValue *arguments = constantArgumentsOf(op);
  HoistTarget target = !modelHasValueSemantics()              ? HOIST_TO_GLOBALS
                       : modelHasInitializers() && !arguments ? HOIST_TO_INITIALIZER
                                                              : HOIST_TO_RESULTS;
  return (HoistFunction){op,
                         true,
                         allowsHoisting,
                         !arguments,
                         .argumentSource = -1,
                         .arguments = arguments,
                         .target = target};
}

/// An entry of an stb_ds map from a function to its position.
typedef struct {
  MlirOperation key;
  int value;
} FunctionNumber;

/// A function that an initializer can reach might run before its own initializer.
static void closeWhatRunsEarly(MlirOperation module, BridgeSymbolCache *symbols,
                               FunctionNumber *numbers, HoistFunction *all) {
  // An stb_ds set, which grows while it is walked.
  struct {
    MlirOperation key;
  } *early = NULL;
  FOR_EACH_NESTED_OP_SKIPPING (op, module, !opIsModule(op))
    if (opHas(op, TRAIT_INITIALIZER))
      hmputs(early, (typeof(*early)){op});
  for (ptrdiff_t i = 0; i < hmlen(early); ++i) {
    MlirOperation *reached = collectReferencedSymbols(early[i].key, symbols);
    for (ptrdiff_t r = 0; r < arrlen(reached); ++r)
      hmputs(early, (typeof(*early)){reached[r]});
    arrfree(reached);
    int f = hmget(numbers, early[i].key);
    if (f >= 0)
      all[f].allowsHoisting = false;
  }
  hmfree(early);
}

static MlirOperation functionOfStep(const Constants *constants, const Step *step) {
  if (step->kind == STEP_ARGUMENT)
    return mlirBlockGetParentOperation(blockOfValue(constants->values[step->firstValue].value));
  MlirOperation op = outermostInFunction(step->op);
  return mlirOperationIsNull(op) ? op : mlirOperationGetParentOperation(op);
}

HoistFunction *findHoistFunctions(WorkGraph *graph, CallGraph *calls) {
  HoistFunction *all = NULL;
  FunctionNumber *numbers = NULL;
  hmdefault(numbers, -1);
  int numNodes = callGraphBuild(calls);
  for (int f = 0; f < numNodes; ++f)
    arrput(all, describeFunction(calls->nodes[f].key));
  if (modelHasInitializers())
    FOR_EACH_NESTED_OP_SKIPPING (op, calls->module, !opIsModule(op))
      if (opIsHoistFunction(op) && callGraphFind(calls, op) < 0)
        arrput(all, describeFunction(op));
  for (int f = 0; f < arrlen(all); ++f)
    hmput(numbers, all[f].op, f);
  for (int s = 0; all && s < graph->numSteps; ++s) {
    MlirOperation function = functionOfStep(&graph->constants, &graph->constants.steps[s]);
    int f = hmget(numbers, function);
    if (f >= 0 && all[f].isEligible)
      arrput(all[f].steps, s);
  }
  for (int i = numNodes - 1; all && i >= 0; --i) {
    int f = calls->calleesFirst[i];
    if (!all[f].isEligible || all[f].target == HOIST_TO_INITIALIZER)
      continue;
    bool isAddressTaken = callGraphIsAddressTaken(calls, f);
    // This target changes the signature, so the module itself must have no call of the function.
    if (all[f].target == HOIST_TO_RESULTS)
      all[f].hasStableArguments = all[f].allowsHoisting &=
          !isAddressTaken && !calls->nodes[f].calls;
    else if (!isAddressTaken)
      judge(graph, &calls->nodes[f], all, &all[f]);
  }
  if (all && modelHasInitializers())
    closeWhatRunsEarly(calls->module, calls->symbols, numbers, all);
  hmfree(numbers);
  return all;
}

void hoistFunctionsDestroy(HoistFunction *functions) {
  for (ptrdiff_t f = 0; f < arrlen(functions); ++f) {
    arrfree(functions[f].arguments);
    arrfree(functions[f].steps);
  }
  arrfree(functions);
}
