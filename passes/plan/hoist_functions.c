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

MlirOperation outermostInFunction(MlirOperation op) {
  while (!mlirOperationIsNull(op) && !opIsFuncFunction(mlirOperationGetParentOperation(op)))
    op = mlirOperationGetParentOperation(op);
  return op;
}

static bool liesInStep(WorkGraph *graph, MlirOperation op) {
  for (; !opIsFuncFunction(op); op = mlirOperationGetParentOperation(op))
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
  bool runsOnce = node->calls && isInternal, isSteady = true;
  for (ptrdiff_t c = 0; c < arrlen(node->calls); ++c) {
    if (node->callers[c] < 0 || !all[node->callers[c]].isJudged)
      return;
    const HoistFunction *caller = &all[node->callers[c]];
    runsOnce &= caller->runsOnce || liesInStep(graph, node->calls[c]);
    // The host's weights need not be those that the module passes. A run-time value never counts,
    // even if all calls pass the same one: the host may call their caller again with other inputs.
    for (ptrdiff_t i = 0; isSteady && i < arrlen(function->arguments); ++i) {
      intptr_t n = mlirBlockArgumentGetArgNumber(function->arguments[i]);
      isSteady = isInternal && caller->isSteady &&
                 haveSameOriginal(graph, mlirOperationGetOperand(node->calls[0], n),
                                  mlirOperationGetOperand(node->calls[c], n));
    }
  }
  function->isJudged = true;
  function->runsOnce = runsOnce;
  function->isOpen &= !runsOnce;
  function->isSteady = isSteady;
  // Where an argument of one caller reaches it, no other can pass the same.
  if (isSteady && node->callers && function->arguments && all[node->callers[0]].arguments) {
    function->feeder = node->callers[0];
    // Only an open caller gets a run-once function, which must renew this one's values.
    function->isSteady = all[function->feeder].isOpen;
  }
}

static HoistFunction describeFunction(MlirOperation op) {
  if (!opIsFuncFunction(op) || !functionHasBody(op) ||
      !opIsModule(mlirOperationGetParentOperation(op)))
    return (HoistFunction){op, .feeder = -1};
  bool isOpen = mlirAttributeIsNull(opAttribute(op, HOISTED_ATTRIBUTE)) &&
                mlirAttributeIsNull(opAttribute(op, RUNS_ONCE_ATTRIBUTE));
  MlirValue *arguments = constantArgumentsOf(op);
  return (HoistFunction){op, true, isOpen, !arguments, .feeder = -1, .arguments = arguments};
}

static MlirOperation functionOfStep(const Constants *constants, const Step *step) {
  if (step->kind == STEP_ARGUMENT)
    return mlirBlockGetParentOperation(blockOfValue(constants->values[step->firstValue].value));
  MlirOperation op = outermostInFunction(step->op);
  return mlirOperationIsNull(op) ? op : mlirOperationGetParentOperation(op);
}

HoistFunction *findHoistFunctions(WorkGraph *graph, CallGraph *calls) {
  HoistFunction *all = NULL;
  for (int f = 0; f < callGraphBuild(calls); ++f)
    arrput(all, describeFunction(calls->nodes[f].key));
  for (int s = 0; all && s < graph->numSteps; ++s) {
    int f = callGraphFind(calls, functionOfStep(&graph->constants, &graph->constants.steps[s]));
    if (f >= 0 && all[f].isEligible)
      arrput(all[f].steps, s);
  }
  for (ptrdiff_t i = arrlen(all) - 1; i >= 0; --i) {
    int f = calls->calleesFirst[i];
    if (all[f].isEligible && !callGraphIsAddressTaken(calls, f))
      judge(graph, &calls->nodes[f], all, &all[f]);
  }
  return all;
}

void hoistFunctionsDestroy(HoistFunction *functions) {
  for (ptrdiff_t f = 0; f < arrlen(functions); ++f) {
    arrfree(functions[f].arguments);
    arrfree(functions[f].steps);
  }
  arrfree(functions);
}
