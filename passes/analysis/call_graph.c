#include "passes/analysis/call_graph.h"

#include "passes/ops/roles.h"

/// A function whose callees are being visited.
typedef struct {
  int function, nextCallee;
  /// The lowest position on the open stack that it reaches.
  int lowest;
} Visit;

/// Tarjan's algorithm for strongly connected components, with its own stack since call chains may
/// be long. A function is open from its first visit until its component is complete.
static void orderCalleesFirst(CallGraph *graph) {
  enum { UNSEEN = 0, CLOSED = INT32_MAX };
  // Per function: its position on the open stack, counting from 1.
  int *positions = allocate(hmlenu(graph->nodes), sizeof(int)), *open = NULL;
  Visit *visits = NULL;
  for (int root = 0; root < hmlen(graph->nodes) || arrlen(visits);) {
    Visit *top = arrlen(visits) ? &arrlast(visits) : NULL;
    if (top && top->nextCallee == arrlen(graph->nodes[top->function].callees)) {
      Visit done = arrpop(visits);
      if (done.lowest < positions[done.function]) {
        arrlast(visits).lowest = (int)minInt(arrlast(visits).lowest, done.lowest);
        continue;
      }
      bool isCycle = arrlen(open) > done.lowest;
      while (open && arrlen(open) >= done.lowest) {
        int member = arrpop(open);
        graph->nodes[member].isRecursive |= isCycle;
        positions[member] = CLOSED;
        arrput(graph->calleesFirst, member);
      }
      continue;
    }
    int next = top ? graph->nodes[top->function].callees[top->nextCallee++] : root++;
    if (positions[next] == UNSEEN) {
      arrput(open, next);
      positions[next] = (int)arrlen(open);
      arrput(visits, ((Visit){next, 0, positions[next]}));
    } else if (top && positions[next] != CLOSED) {
      top->lowest = (int)minInt(top->lowest, positions[next]);
      graph->nodes[next].isRecursive = true;
    }
  }
  assert(arrlen(graph->calleesFirst) == hmlen(graph->nodes));
  free(positions);
  arrfree(open);
  arrfree(visits);
}

static void addCall(CallGraph *graph, MlirOperation call) {
  MlirOperation function = calleeByRow(call, graph->symbols);
  int callee = (int)hmgeti(graph->nodes, function), caller = -1;
  if (callee < 0)
    return;
  for (function = call; caller < 0 && !mlirOperationEqual(function, graph->module);) {
    function = mlirOperationGetParentOperation(function);
    caller = (int)hmgeti(graph->nodes, function);
  }
  arrput(graph->nodes[callee].calls, call);
  arrput(graph->nodes[callee].callers, caller);
  if (caller >= 0)
    arrput(graph->nodes[caller].callees, callee);
}

int callGraphBuild(CallGraph *graph) {
  if (!graph->isBuilt) {
    MlirOperation *calls = NULL;
    FOR_EACH_NESTED_OP (op, graph->module)
      if (mlirOperationGetNumRegions(op) && bridgeFunctionGetNumArguments(op) >= 0)
        hmputs(graph->nodes, (CallNode){.key = op});
      else if (bridgeOpIsCall(op) || opRowOf(op)->callee)
        arrput(calls, op);
    for (ptrdiff_t i = 0; i < arrlen(calls); ++i)
      addCall(graph, calls[i]);
    arrfree(calls);
    orderCalleesFirst(graph);
    graph->isBuilt = true;
  }
  return (int)hmlen(graph->nodes);
}

int callGraphFind(CallGraph *graph, MlirOperation function) {
  return function.ptr && callGraphBuild(graph) ? (int)hmgeti(graph->nodes, function) : -1;
}

MlirOperation *callGraphCallsOf(CallGraph *graph, MlirOperation function) {
  int f = callGraphFind(graph, function);
  return f < 0 ? NULL : graph->nodes[f].calls;
}

typedef struct {
  CallGraph *graph;
  /// The op whose attributes are searched, and its callee until one reference has named that.
  MlirOperation user, callee;
} AddressSearch;

static void noteReference(MlirAttribute name, void *userData) {
  AddressSearch *search = userData;
  CallGraph *graph = search->graph;
  MlirOperation symbol = bridgeSymbolCacheLookup(graph->symbols, search->user, name);
  // The attributes of a nested module may name the symbols around it.
  if (mlirOperationIsNull(symbol) && !mlirOperationEqual(search->user, graph->module))
    symbol = bridgeSymbolCacheLookup(graph->symbols, mlirOperationGetParentOperation(search->user),
                                     name);
  int f = callGraphFind(graph, symbol);
  if (mlirOperationEqual(symbol, search->callee))
    search->callee.ptr = NULL;
  else if (f >= 0 && !mlirOperationEqual(symbol, search->user))
    graph->nodes[f].isAddressTaken = true;
}

bool callGraphIsAddressTaken(CallGraph *graph, int f) {
  assert(f >= 0 && f < hmlen(graph->nodes));
  if (!graph->knowsAddresses)
    FOR_EACH_NESTED_OP (op, graph->module)
      bridgeOpWalkSymbolReferences(op, noteReference,
                                   &(AddressSearch){graph, op, calleeOf(op, graph->symbols)});
  graph->knowsAddresses = true;
  return graph->nodes[f].isAddressTaken;
}

void callGraphDestroy(CallGraph *graph) {
  for (ptrdiff_t f = 0; f < hmlen(graph->nodes); ++f) {
    arrfree(graph->nodes[f].calls);
    arrfree(graph->nodes[f].callers);
    arrfree(graph->nodes[f].callees);
  }
  hmfree(graph->nodes);
  arrfree(graph->calleesFirst);
}
