#include "passes/transforms/hoist/functions.h"

#include "capi/core/functions.h"
#include "passes/analysis/entry.h"
#include "passes/analysis/symbol_uses.h"
#include "passes/ops/roles.h"

typedef struct {
  /// stb_ds arrays: the calls of the function, and the function that each of its own calls goes to.
  MlirOperation *calls;
  int *callees;
  /// The references to it, until they turn out to be calls from functions that have been judged.
  int unexplained;
  bool runsOnce;
} Calls;

typedef struct {
  Functions functions;
  WorkGraph *graph;
  Calls *calls;
} CallGraph;

bool hasConstantArgument(MlirOperation function) {
  MlirBlock entry = opBlock(function, 0);
  for (intptr_t i = 0; !mlirBlockIsNull(entry) && i < mlirBlockGetNumArguments(entry); ++i)
    if (isConstantArgument(mlirBlockGetArgument(entry, i)))
      return true;
  return false;
}

MlirOperation outermostInFunction(MlirOperation op) {
  while (!mlirOperationIsNull(op) && !opIs(mlirOperationGetParentOperation(op), "func.func"))
    op = mlirOperationGetParentOperation(op);
  return op;
}

static int positionOf(Functions *functions, MlirOperation op) {
  ptrdiff_t found = hmgeti(functions->positions, op);
  return found < 0 ? -1 : functions->positions[found].value;
}

static int functionAround(Functions *functions, MlirOperation op) {
  op = outermostInFunction(op);
  return mlirOperationIsNull(op) ? -1 : positionOf(functions, mlirOperationGetParentOperation(op));
}

static bool liesInStep(WorkGraph *graph, MlirOperation op) {
  for (; !opIs(op, "func.func"); op = mlirOperationGetParentOperation(op))
    if (mlirOperationGetNumResults(op) &&
        constantsFind(&graph->constants, mlirOperationGetResult(op, 0)) >= 0)
      return true;
  return false;
}

/// A run-time value never counts, even if both calls pass the same one: the host may call their
/// caller again with other inputs, and nothing would say so.
static bool passTheSameConstant(WorkGraph *graph, MlirOperation first, MlirOperation call,
                                intptr_t i) {
  int x = constantsFind(&graph->constants, mlirOperationGetOperand(first, i)),
      y = constantsFind(&graph->constants, mlirOperationGetOperand(call, i));
  return x >= 0 && y >= 0 && graph->values[x].original == graph->values[y].original;
}

/// Every reference to the function is a call, from a function that has been judged.
static void judge(CallGraph *graph, int f) {
  Function *function = &graph->functions.all[f];
  MlirOperation *calls = graph->calls[f].calls;
  MlirBlock entry = opBlock(function->op, 0);
  bool isInternal = !hostMayCall(function->op);
  bool runsOnce = arrlen(calls) && isInternal, isSteady = true;
  for (ptrdiff_t c = 0; c < arrlen(calls); ++c) {
    int caller = functionAround(&graph->functions, calls[c]);
    runsOnce &= graph->calls[caller].runsOnce || liesInStep(graph->graph, calls[c]);
    for (intptr_t i = 0; isSteady && i < mlirBlockGetNumArguments(entry); ++i)
      // The host's weights need not be those that the module passes.
      if (isConstantArgument(mlirBlockGetArgument(entry, i)))
        isSteady = isInternal && graph->functions.all[caller].isSteady &&
                   passTheSameConstant(graph->graph, calls[0], calls[c], i);
  }
  graph->calls[f].runsOnce = runsOnce;
  function->isOpen &= !runsOnce;
  function->isSteady = isSteady;
  // Where an argument of one caller reaches it, no other can pass the same.
  int caller = arrlen(calls) ? functionAround(&graph->functions, calls[0]) : -1;
  if (isSteady && caller >= 0 && hasConstantArgument(function->op) &&
      hasConstantArgument(graph->functions.all[caller].op)) {
    function->feeder = caller;
    // The caller's run-once function could no longer be taught to renew this one's values.
    function->isSteady = graph->functions.all[caller].isOpen;
  }
}

/// Takes callers before their callees. A function that recursion or a pointer can reach is never
/// taken.
static void judgeAll(CallGraph *graph) {
  int *ready = NULL;
  for (int f = 0; f < arrlen(graph->functions.all); ++f)
    if (!graph->calls[f].unexplained)
      arrput(ready, f);
  while (arrlen(ready)) {
    int f = arrpop(ready), *callees = graph->calls[f].callees;
    judge(graph, f);
    for (ptrdiff_t i = 0; i < arrlen(callees); ++i)
      if (--graph->calls[callees[i]].unexplained == 0)
        arrput(ready, callees[i]);
  }
  arrfree(ready);
}

static void findCalls(CallGraph *graph, MlirOperation module, BridgeSymbolCache *symbols) {
  SymbolSet *taken = findAddressesTaken(module, symbols);
  for (int f = 0; f < arrlen(graph->functions.all); ++f)
    graph->calls[f].unexplained = hmgeti(taken, graph->functions.all[f].op) >= 0;
  hmfree(taken);
  MlirOperation *calls = collectOps(module, "func.call");
  for (ptrdiff_t i = 0; i < arrlen(calls); ++i) {
    int caller = functionAround(&graph->functions, calls[i]);
    int callee = positionOf(&graph->functions, calleeOf(calls[i], symbols));
    if (callee < 0)
      continue;
    ++graph->calls[callee].unexplained;
    if (caller < 0)
      continue;
    arrput(graph->calls[callee].calls, calls[i]);
    arrput(graph->calls[caller].callees, callee);
  }
  arrfree(calls);
}

static void listFunctions(Functions *functions, MlirOperation module) {
  MlirOperation *ops = collectOps(module, "func.func");
  for (ptrdiff_t i = 0; i < arrlen(ops); ++i) {
    if (!functionHasBody(ops[i]) || !opIsModule(mlirOperationGetParentOperation(ops[i])))
      continue;
    bool isOpen = mlirAttributeIsNull(opAttribute(ops[i], HOISTED_ATTRIBUTE)) &&
                  mlirAttributeIsNull(opAttribute(ops[i], RUNS_ONCE_ATTRIBUTE));
    hmput(functions->positions, ops[i], (int)arrlen(functions->all));
    arrput(functions->all, ((Function){ops[i], isOpen, !hasConstantArgument(ops[i]), -1, NULL}));
  }
  arrfree(ops);
}

Functions findFunctions(MlirOperation module, WorkGraph *graph, BridgeSymbolCache *symbols) {
  CallGraph calls = {.graph = graph};
  Functions *functions = &calls.functions;
  listFunctions(functions, module);
  for (int s = 0; functions->all && s < graph->numSteps; ++s) {
    const Step *step = &graph->constants.steps[s];
    int f = step->kind != STEP_ARGUMENT
                ? functionAround(functions, step->op)
                : positionOf(functions, mlirBlockGetParentOperation(mlirBlockArgumentGetOwner(
                                            graph->constants.values[step->firstValue].value)));
    if (f >= 0)
      arrput(functions->all[f].steps, s);
  }
  calls.calls = allocate(arrlenu(functions->all), sizeof(Calls));
  findCalls(&calls, module, symbols);
  judgeAll(&calls);
  for (ptrdiff_t f = 0; f < arrlen(functions->all); ++f) {
    arrfree(calls.calls[f].calls);
    arrfree(calls.calls[f].callees);
  }
  free(calls.calls);
  return *functions;
}

void functionsDestroy(Functions *functions) {
  for (ptrdiff_t f = 0; f < arrlen(functions->all); ++f)
    arrfree(functions->all[f].steps);
  arrfree(functions->all);
  hmfree(functions->positions);
}
