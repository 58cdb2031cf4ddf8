#include "passes/transforms/refine/module.h"

#include "passes/analysis/call_graph.h"
#include "passes/analysis/dynamic_shapes.h"
#include "passes/ops/func/function.h"
#include "passes/transforms/refine/refine.h"
#include "passes/transforms/refine/solve.h"

/// Only a call of the callee's own dialect is followed, since no other can be retyped.
/// `functions` runs parallel to the nodes of `calls`.
static void linkCalls(RefinedFunction *function, CallGraph *calls, RefinedFunction **functions) {
  BodyStep *steps = function->body.steps;
  for (BodyStep *step = steps; step < steps + arrlen(steps); ++step) {
    int f = step->isFrozen ? -1 : callGraphFind(calls, calleeOf(step->op, calls->symbols));
    if (f < 0 || !functions[f] ||
        !mlirDialectEqual(bridgeOpGetDialect(step->op), bridgeOpGetDialect(functions[f]->op)))
      continue;
    step->callee = functions[f];
    ++step->callee->numCalls;
    function->isDynamic |= step->callee->isDynamic;
  }
}

RefinedModule refinedModuleCreate(MlirOperation op) {
  RefinedModule module = {.op = op};
  CallGraph calls = {.module = op, .symbols = bridgeSymbolCacheCreate()};
  int count = callGraphBuild(&calls);
  RefinedFunction **functions = allocate((size_t)count, sizeof(RefinedFunction *));
  for (int i = 0; i < count; ++i) {
    int f = calls.calleesFirst[i];
    MlirOperation own = calls.nodes[f].key;
    if (!opIsFuncFunction(own) || !functionHasBody(own) ||
        !mlirOperationEqual(mlirOperationGetParentOperation(own), op))
      continue;
    functions[f] = allocate(1, sizeof(RefinedFunction));
    *functions[f] = (RefinedFunction){own, bodyCreate(own), .isDynamic = hasDynamicShape(own),
                                      .isPublic = !symbolIsPrivate(own),
                                      .isRecursive = calls.nodes[f].isRecursive};
    module.numSteps += arrlenu(functions[f]->body.steps);
    arrput(module.functions, functions[f]);
  }
  for (ptrdiff_t i = 0; i < arrlen(module.functions); ++i)
    linkCalls(module.functions[i], &calls, functions);
  for (int f = 0; f < count; ++f)
    if (functions[f])
      functions[f]->escapes = functions[f]->numCalls < arrlen(calls.nodes[f].calls) ||
                              callGraphIsAddressTaken(&calls, f);
  free(functions);
  callGraphDestroy(&calls);
  bridgeSymbolCacheDestroy(calls.symbols);
  return module;
}

Status refinedModuleSetInputs(RefinedModule *module, MlirOperation entry, const MlirType *inputs) {
  RefinedFunction **found = module->functions;
  while (!mlirOperationEqual((*found)->op, entry))
    ++found;
  RefinedFunction *function = *found;
  function->inputs = inputs;
  if (!function->isRecursive && !function->escapes)
    return STATUS_OK;
  return errorAt(mlirOperationGetLocation(entry), "input-shapes cannot change @%.*s, which %s",
                 REF_ARGS(symbolName(entry)),
                 function->isRecursive ? "is recursive" : "is referred to other than by a call");
}

void refinedModuleForgetInstances(RefinedModule *module) {
  for (size_t i = 0; i < arrlenu(module->functions); ++i) {
    RefinedFunction *function = module->functions[i];
    for (size_t k = 0; k < arrlenu(function->instances); ++k)
      instanceDestroy(function->instances[k]);
    arrfree(function->instances);
    hmfree(function->instanceByHash);
    function->root = NULL;
  }
}

void refinedModuleDestroy(RefinedModule *module) {
  refinedModuleForgetInstances(module);
  for (size_t i = 0; i < arrlenu(module->functions); ++i) {
    bodyDestroy(&module->functions[i]->body);
    free(module->functions[i]);
  }
  arrfree(module->functions);
}
