#include "passes/transforms/refine/call_graph.h"

#include "capi/bridge/queries.h"
#include "capi/core/functions.h"
#include "passes/analysis/symbol_uses.h"
#include "passes/transforms/refine/refine.h"
#include "passes/transforms/refine/solve.h"

static bool blockHasDynamicShape(MlirBlock block) {
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(block); ++i)
    if (typeIsDynamic(mlirValueGetType(mlirBlockGetArgument(block, i))))
      return true;
  FOR_EACH_OP (op, block)
    if (hasDynamicShape(op))
      return true;
  return false;
}

bool hasDynamicShape(MlirOperation op) {
  intptr_t numResults = mlirOperationGetNumResults(op);
  for (intptr_t i = 0; i < numResults; ++i)
    if (typeIsDynamic(resultType(op, i)))
      return true;
  for (intptr_t i = 0; i < mlirOperationGetNumRegions(op); ++i)
    FOR_EACH_BLOCK (block, mlirOperationGetRegion(op, i))
      if (blockHasDynamicShape(block))
        return true;
  return numResults && mlirOperationGetNumOperands(op) && tsDescriptorOf(op);
}

RefinedFunction *callGraphFind(CallGraph *graph, MlirAttribute reference) {
  MlirStringRef name = mlirSymbolRefAttrGetRootReference(reference);
  const void *key = mlirIdentifierGet(mlirAttributeGetContext(reference), name).ptr;
  return hmget(graph->functionByName, key);
}

static void noteEscape(MlirAttribute reference, void *graph) {
  RefinedFunction *function = callGraphFind(graph, reference);
  if (function)
    function->escapes = true;
}

/// A call within `op` is followed only if `op` is a function, and then has its own step.
static void findEscapes(CallGraph *graph, MlirOperation op, bool followsCalls) {
  if (!followsCalls || !opIs(op, "func.call") ||
      bridgeAttributeHasSymbolReference(bridgeOpGetDiscardableAttributes(op)))
    bridgeOpWalkSymbolReferences(op, noteEscape, graph);
  for (intptr_t i = 0; i < mlirOperationGetNumRegions(op) && !bridgeOpIsSymbolTable(op); ++i)
    FOR_EACH_BLOCK (block, mlirOperationGetRegion(op, i))
      FOR_EACH_OP (nested, block)
        findEscapes(graph, nested, followsCalls);
}

/// Tarjan's algorithm, with its own stack since call chains may be long.
typedef struct {
  RefinedFunction *function;
  size_t nextCallee;
  /// Its position among the open functions, and the lowest that it reaches.
  ptrdiff_t position, lowest;
} Visit;

static RefinedFunction **orderCalleesFirst(RefinedFunction **functions) {
  enum { CLOSED = -1 };
  struct {
    RefinedFunction *key;
    ptrdiff_t value;
  } *positions = NULL;
  RefinedFunction **ordered = NULL, **open = NULL;
  Visit *visits = NULL;
  for (size_t i = 0; i < arrlenu(functions) || arrlen(visits);) {
    Visit *top = arrlen(visits) ? &arrlast(visits) : NULL;
    if (top && top->nextCallee == arrlenu(top->function->callees)) {
      Visit done = arrpop(visits);
      if (done.lowest < done.position) {
        arrlast(visits).lowest = minInt(arrlast(visits).lowest, done.lowest);
        continue;
      }
      bool isCycle = arrlen(open) - done.position > 1;
      while (arrlen(open) > done.position) {
        RefinedFunction *member = arrpop(open);
        member->isRecursive |= isCycle;
        hmput(positions, member, CLOSED);
        arrput(ordered, member);
      }
      continue;
    }
    RefinedFunction *next = top ? top->function->callees[top->nextCallee++] : functions[i++];
    if (hmgeti(positions, next) < 0) {
      Visit visit = {next, 0, arrlen(open), arrlen(open)};
      hmput(positions, next, visit.position);
      arrput(open, next);
      arrput(visits, visit);
    } else if (top && hmget(positions, next) != CLOSED) {
      ptrdiff_t position = hmget(positions, next);
      top->lowest = minInt(top->lowest, position);
      next->isRecursive = true;
    }
  }
  hmfree(positions);
  arrfree(open);
  arrfree(visits);
  return ordered;
}

static void findAllEscapes(CallGraph *graph) {
  bridgeOpWalkSymbolReferences(graph->module, noteEscape, graph);
  FOR_EACH_OP (op, opBlock(graph->module, 0))
    findEscapes(graph, op, opIs(op, "func.func"));
}

CallGraph callGraphCreate(MlirOperation module) {
  CallGraph graph = {.module = module};
  RefinedFunction **functions = NULL;
  FOR_EACH_OP (op, opBlock(module, 0)) {
    if (!opIs(op, "func.func") || !functionHasBody(op))
      continue;
    RefinedFunction *function = allocate(1, sizeof *function);
    *function =
        (RefinedFunction){op, .isDynamic = hasDynamicShape(op), .isPublic = !symbolIsPrivate(op)};
    const void *key = mlirIdentifierGet(mlirOperationGetContext(op), symbolName(op)).ptr;
    hmput(graph.functionByName, key, function);
    arrput(functions, function);
  }
  for (size_t i = 0; i < arrlenu(functions); ++i) {
    FlatBody body = functions[i]->body = bodyCreate(&graph, functions[i]->op);
    graph.numSteps += arrlenu(body.steps);
    for (size_t k = 0; k < arrlenu(body.steps); ++k) {
      if (body.steps[k].callee) {
        body.steps[k].callee->isCalled = true;
        arrput(functions[i]->callees, body.steps[k].callee);
      }
    }
  }
  graph.functions = orderCalleesFirst(functions);
  arrfree(functions);
  for (size_t i = 0; i < arrlenu(graph.functions); ++i) {
    RefinedFunction *function = graph.functions[i];
    for (size_t k = 0; k < arrlenu(function->callees); ++k)
      function->isDynamic |= function->callees[k]->isDynamic;
  }
  findAllEscapes(&graph);
  return graph;
}

bool callGraphSetInputs(CallGraph *graph, MlirOperation entry, const MlirType *inputs) {
  const void *key = mlirIdentifierGet(mlirOperationGetContext(entry), symbolName(entry)).ptr;
  RefinedFunction *function = hmget(graph->functionByName, key);
  function->inputs = inputs;
  return !(function->isRecursive || function->escapes) ||
         errorAt(mlirOperationGetLocation(entry), "input-shapes cannot change @%.*s, which %s",
                 REF_ARGS(symbolName(entry)),
                 function->isRecursive ? "is recursive" : "is referred to other than by a call");
}

void callGraphDestroy(CallGraph *graph) {
  for (size_t i = 0; i < arrlenu(graph->functions); ++i) {
    RefinedFunction *function = graph->functions[i];
    for (size_t k = 0; k < arrlenu(function->instances); ++k)
      instanceDestroy(function->instances[k]);
    arrfree(function->instances);
    hmfree(function->instanceByHash);
    arrfree(function->callees);
    bodyDestroy(&function->body);
    free(function);
  }
  for (ptrdiff_t i = 0; i < hmlen(graph->rules); ++i)
    free(graph->rules[i].value);
  hmfree(graph->rules);
  hmfree(graph->functionByName);
  arrfree(graph->functions);
}
