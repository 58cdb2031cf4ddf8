#include "passes/refine/call_graph.h"

#include "capi/bridge/queries.h"
#include "capi/core/functions.h"
#include "passes/analysis/symbol_uses.h"
#include "passes/refine/solve.h"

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

static const Rule *ruleOf(CallGraph *graph, MlirOperation op) {
  const void *key = mlirOperationGetName(op).ptr;
  Rule *rule = hmget(graph->rules, key);
  if (!rule) {
    rule = allocate(1, sizeof *rule);
    *rule = findShapeRule(op);
    hmput(graph->rules, key, rule);
  }
  return rule;
}

/// The function of this module that a symbol reference begins with, or null.
static Function *functionNamed(CallGraph *graph, MlirAttribute reference) {
  MlirStringRef name = mlirSymbolRefAttrGetRootReference(reference);
  const void *key = mlirIdentifierGet(mlirAttributeGetContext(reference), name).ptr;
  return hmget(graph->functionByName, key);
}

static int addStep(Body *body, Step step) {
  step.firstValue = (int)arrlen(body->values);
  step.next = (int)arrlen(body->steps) + 1;
  arrput(body->steps, step);
  return step.next - 1;
}

static void addValue(Body *body, MlirValue value) {
  arrput(body->values, value);
  arrput(body->declared, mlirValueGetType(value));
  ++arrlast(body->steps).numValues;
}

static int addOp(CallGraph *graph, Body *body, MlirOperation op, int parent);

static void addRegions(CallGraph *graph, Body *body, MlirOperation op, int parent) {
  for (int region = 0; region < mlirOperationGetNumRegions(op); ++region) {
    FOR_EACH_BLOCK (block, mlirOperationGetRegion(op, region)) {
      int step = addStep(body, (Step){STEP_BLOCK, op, .parent = parent, .region = region,
                                      .isEntry = mlirBlockEqual(block, opBlock(op, region))});
      for (intptr_t i = 0; i < mlirBlockGetNumArguments(block); ++i)
        addValue(body, mlirBlockGetArgument(block, i));
      int last = -1;
      FOR_EACH_OP (nested, block)
        last = addOp(graph, body, nested, step);
      body->steps[step].lastOp = last;
      body->steps[step].next = (int)arrlen(body->steps);
    }
  }
}

static int addOp(CallGraph *graph, Body *body, MlirOperation op, int parent) {
  int step = addStep(body, (Step){STEP_OP, op, .rule = ruleOf(graph, op), .parent = parent});
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); ++i)
    addValue(body, mlirOperationGetResult(op, i));
  if (opIs(op, "func.call"))
    body->steps[step].callee = functionNamed(graph, opAttribute(op, "callee"));
  if (mlirOperationGetNumRegions(op) && !bridgeOpIsSymbolTable(op)) {
    addRegions(graph, body, op, step);
    addStep(body, (Step){STEP_EXIT, op, .parent = step});
    body->steps[step].next = (int)arrlen(body->steps);
  }
  return step;
}

/// Where blocks are out of order, or in a graph region, a use may come before the solver knows the
/// value. The op that defines it is then left as it is.
static void freeze(Step *step) {
  static const Rule none = {.name = NULL};
  if (step->kind == STEP_OP)
    step->rule = &none;
  if (step->callee)
    step->callee->escapes = true;
  step->callee = NULL;
}

static void numberOperands(Body *body) {
  typedef struct {
    int value, step;
  } Definition;
  struct {
    const void *key;
    Definition value;
  } *definitions = NULL;
  for (int i = 0; i < arrlen(body->steps); ++i) {
    for (int k = 0; k < body->steps[i].numValues; ++k) {
      Definition definition = {body->steps[i].firstValue + k, i};
      hmput(definitions, body->values[definition.value].ptr, definition);
    }
  }
  for (int i = 0; i < arrlen(body->steps); ++i) {
    Step *step = &body->steps[i];
    step->firstOperand = (int)arrlen(body->operands);
    step->numOperands = step->kind == STEP_OP ? (int)mlirOperationGetNumOperands(step->op) : 0;
    for (int k = 0; k < step->numOperands; ++k) {
      const void *key = mlirOperationGetOperand(step->op, k).ptr;
      Definition definition = hmget(definitions, key);
      arrput(body->operands, definition.value);
      Step *source = &body->steps[definition.step];
      if (i < (source->kind == STEP_OP ? source->next : definition.step))
        freeze(source);
    }
  }
  hmfree(definitions);
}

Body bodyCreate(CallGraph *graph, MlirOperation function) {
  Body body = {0};
  addRegions(graph, &body, function, -1);
  numberOperands(&body);
  return body;
}

void bodyDestroy(Body *body) {
  arrfree(body->steps);
  arrfree(body->values);
  arrfree(body->declared);
  arrfree(body->operands);
}

static void noteEscape(MlirAttribute reference, void *graph) {
  Function *function = functionNamed(graph, reference);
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
  Function *function;
  size_t nextCallee;
  /// Its position among the open functions, and the lowest that it reaches.
  ptrdiff_t position, lowest;
} Visit;

static Function **orderCalleesFirst(Function **functions) {
  enum { CLOSED = -1 };
  struct {
    Function *key;
    ptrdiff_t value;
  } *positions = NULL;
  Function **ordered = NULL, **open = NULL;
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
        Function *member = arrpop(open);
        member->isRecursive |= isCycle;
        hmput(positions, member, CLOSED);
        arrput(ordered, member);
      }
      continue;
    }
    Function *next = top ? top->function->callees[top->nextCallee++] : functions[i++];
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
  Function **functions = NULL;
  FOR_EACH_OP (op, opBlock(module, 0)) {
    if (!opIs(op, "func.func") || !functionHasBody(op))
      continue;
    Function *function = allocate(1, sizeof *function);
    *function = (Function){op, .isDynamic = hasDynamicShape(op), .isPublic = !symbolIsPrivate(op)};
    const void *key = mlirIdentifierGet(mlirOperationGetContext(op), symbolName(op)).ptr;
    hmput(graph.functionByName, key, function);
    arrput(functions, function);
  }
  for (size_t i = 0; i < arrlenu(functions); ++i) {
    Body body = functions[i]->body = bodyCreate(&graph, functions[i]->op);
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
    Function *function = graph.functions[i];
    for (size_t k = 0; k < arrlenu(function->callees); ++k)
      function->isDynamic |= function->callees[k]->isDynamic;
  }
  findAllEscapes(&graph);
  return graph;
}

bool callGraphSetInputs(CallGraph *graph, MlirOperation entry, const MlirType *inputs) {
  const void *key = mlirIdentifierGet(mlirOperationGetContext(entry), symbolName(entry)).ptr;
  Function *function = hmget(graph->functionByName, key);
  function->inputs = inputs;
  return !(function->isRecursive || function->escapes) ||
         errorAt(mlirOperationGetLocation(entry), "input-shapes cannot change @%.*s, which %s",
                 REF_ARGS(symbolName(entry)),
                 function->isRecursive ? "is recursive" : "is referred to other than by a call");
}

void callGraphDestroy(CallGraph *graph) {
  for (size_t i = 0; i < arrlenu(graph->functions); ++i) {
    Function *function = graph->functions[i];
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
