#include "passes/transforms/fold/export_places.h"

#include "capi/parameters/writer.h"
#include "passes/ops/func/function.h"
#include "passes/ops/literal.h"
#include "passes/ops/model_dialect.h"
#include "passes/ops/roles.h"
#include "passes/transforms/fold/arguments.h"

ExportPlaces exportPlacesCreate(const Session *session, BridgeSymbolCache *symbols) {
  return (ExportPlaces){.needsArguments = exportsArguments(session) && opTableModelDialect(),
                        .calls = {.module = session->module, .symbols = symbols}};
}

void exportPlacesDestroy(ExportPlaces *places) {
  callGraphDestroy(&places->calls);
  free(places->isFixed);
}

MlirOperation moduleAround(MlirOperation op) {
  do
    op = mlirOperationGetParentOperation(op);
  while (!mlirOperationIsNull(op) && !bridgeOpIsSymbolTable(op));
  return opIsModule(op) ? op : (MlirOperation){NULL};
}

/// Null if `op` lies in anything but branches and loops there. An unknown op may be isolated, or
/// be compiled for a device.
static MlirOperation functionAround(MlirOperation op) {
  do
    op = mlirOperationGetParentOperation(op);
  while (opHas(op, TRAIT_PLAIN_REGIONS));
  bool isFunction = opIsFuncFunction(op) || opHas(op, TRAIT_FUNCTION | TRAIT_INITIALIZER);
  return isFunction ? op : (MlirOperation){NULL};
}

static void findFixedFunctions(ExportPlaces *places) {
  CallGraph *graph = &places->calls;
  int count = callGraphBuild(graph), *pending = NULL;
  places->isFixed = allocate((size_t)count, sizeof(bool));
  for (int f = 0; f < count; ++f) {
    bool isFixed = !opIsFuncFunction(graph->nodes[f].key) || callGraphIsAddressTaken(graph, f);
    for (ptrdiff_t c = 0; c < arrlen(graph->nodes[f].calls); ++c)
      isFixed |= !opIsFuncFunction(functionAround(graph->nodes[f].calls[c]));
    if (isFixed)
      arrput(pending, f);
  }
  while (arrlen(pending)) {
    int f = arrpop(pending);
    for (ptrdiff_t c = 0; !places->isFixed[f] && c < arrlen(graph->nodes[f].callees); ++c)
      arrput(pending, graph->nodes[f].callees[c]);
    places->isFixed[f] = true;
  }
  arrfree(pending);
}

/// For a model that goes to a compiler of its own, which may not take casts or loads everywhere.
static bool fitsItsCompiler(ExportPlaces *places, MlirOperation op, MlirType type) {
  if (opIsGlobal(op))
    return opLiesOnlyInModules(op);
  for (intptr_t i = 0; opTableModelDialect() && i < mlirOperationGetNumResults(op); ++i) {
    MlirType own = builtinTypeOf(resultType(op, i));
    if (!mlirTypeIsARankedTensor(own) || !typeHasStaticShape(own) ||
        (mlirOperationGetNumResults(op) == 1 && !mlirTypeEqual(own, type)))
      return false;
  }
  MlirOperation function = functionAround(op);
  if (mlirOperationIsNull(function) || !opLiesOnlyInModules(function))
    return false;
  if (!places->needsArguments)
    return true;
  int f = callGraphFind(&places->calls, function);
  if (f >= 0 && !places->isFixed)
    findFixedFunctions(places);
  return f >= 0 && !places->isFixed[f];
}

bool canExport(ExportPlaces *places, MlirOperation op, MlirType type) {
  return isLargeTensor(type) && mlirAttributeIsNull(mlirRankedTensorTypeGetEncoding(type)) &&
         writerAcceptsType(type) && typeMayBeExtern(type) &&
         !mlirOperationIsNull(moduleAround(op)) &&
         (!modelHasValueSemantics() || fitsItsCompiler(places, op, type));
}
