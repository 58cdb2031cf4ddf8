#include "passes/transforms/refine/refine.h"

#include "passes/analysis/entry.h"
#include "passes/plan/copies.h"
#include "passes/transforms/refine/input_shapes.h"
#include "passes/transforms/refine/solve.h"
#include "passes/transforms/refine/specialize.h"

#include "mlir-c/Dialect/Arith.h"
#include "mlir-c/Dialect/Tensor.h"

static bool refineFunctionsOf(MlirOperation module, MlirOperation entry, const MlirType *inputs,
                              Warnings **warnings) {
  CallGraph graph = callGraphCreate(module);
  bool succeeded = !inputs || callGraphSetInputs(&graph, entry, inputs);
  if (succeeded) {
    solveShapes(&graph);
    succeeded = specialize(&graph, warnings);
  }
  callGraphDestroy(&graph);
  return succeeded;
}

static bool refineModule(MlirOperation module, MlirOperation entry, const MlirType *inputs,
                         Warnings **warnings) {
  bool isDynamic = false, succeeded = true;
  FOR_EACH_OP (op, opBlock(module, 0)) {
    if (opIs(op, "builtin.module"))
      succeeded &= refineModule(op, entry, NULL, warnings);
    else if (!isDynamic && opIs(op, "func.func"))
      isDynamic = hasDynamicShape(op);
  }
  return succeeded && (!isDynamic || refineFunctionsOf(module, entry, inputs, warnings));
}

bool refineShapes(MlirOperation module, const char *entry, const char *inputShapes,
                  Warnings **warnings) {
  if (!*inputShapes)
    return refineModule(module, (MlirOperation){NULL}, NULL, warnings);
  MlirOperation function = findEntryFunction(module, entry);
  MlirType *inputs = mlirOperationIsNull(function) ? NULL : parseInputShapes(function, inputShapes);
  bool succeeded = inputs && refineModule(module, function, inputs, warnings);
  free(inputs);
  return succeeded;
}

bool refineShapesAgain(MlirOperation module, const char *entry, bool fixesEntry,
                       Warnings **warnings) {
  if (!fixesEntry)
    return refineShapes(module, "", "", warnings);
  MlirOperation function = findEntryFunction(module, entry);
  if (mlirOperationIsNull(function))
    return false;
  MlirBlock body = opBlock(function, 0);
  MlirType *inputs = allocate((size_t)mlirBlockGetNumArguments(body), sizeof(MlirType));
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(body); ++i)
    inputs[i] = mlirValueGetType(mlirBlockGetArgument(body, i));
  bool succeeded = refineModule(module, function, inputs, warnings);
  free(inputs);
  return succeeded;
}

void addRefineShapesDialects(MlirDialectRegistry registry) {
  mlirDialectHandleInsertDialect(mlirGetDialectHandle__arith__(), registry);
  mlirDialectHandleInsertDialect(mlirGetDialectHandle__tensor__(), registry);
  copiesAddDependentDialects(registry);
}
