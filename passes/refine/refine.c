#include "passes/refine/refine.h"

#include "passes/entry.h"
#include "passes/options.h"
#include "passes/refine/input_shapes.h"
#include "passes/refine/solve.h"
#include "passes/refine/specialize.h"

#include "mlir-c/Dialect/Arith.h"
#include "mlir-c/Dialect/Tensor.h"

static bool refineFunctionsOf(MlirOperation module, MlirOperation entry, const MlirType *inputs) {
  CallGraph graph = callGraphCreate(module);
  bool succeeded = !inputs || callGraphSetInputs(&graph, entry, inputs);
  if (succeeded) {
    solveShapes(&graph);
    succeeded = specialize(&graph);
  }
  callGraphDestroy(&graph);
  return succeeded;
}

static bool refineModule(MlirOperation module, MlirOperation entry, const MlirType *inputs) {
  bool isDynamic = false, succeeded = true;
  FOR_EACH_OP (op, opBlock(module, 0)) {
    if (opIs(op, "builtin.module"))
      succeeded &= refineModule(op, entry, NULL);
    else if (!isDynamic && opIs(op, "func.func"))
      isDynamic = hasDynamicShape(op);
  }
  return succeeded && (!isDynamic || refineFunctionsOf(module, entry, inputs));
}

bool refineShapes(MlirOperation module, const char *entry, const char *inputShapes) {
  if (!*inputShapes)
    return refineModule(module, (MlirOperation){NULL}, NULL);
  MlirOperation function = findEntryFunction(module, entry);
  MlirType *inputs = mlirOperationIsNull(function) ? NULL : parseInputShapes(function, inputShapes);
  bool succeeded = inputs && refineModule(module, function, inputs);
  free(inputs);
  return succeeded;
}

bool refineShapesAgain(MlirOperation module, const char *entry, bool fixesEntry) {
  if (!fixesEntry)
    return refineShapes(module, "", "");
  MlirOperation function = findEntryFunction(module, entry);
  if (mlirOperationIsNull(function))
    return false;
  MlirBlock body = opBlock(function, 0);
  MlirType *inputs = allocate((size_t)mlirBlockGetNumArguments(body), sizeof(MlirType));
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(body); ++i)
    inputs[i] = mlirValueGetType(mlirBlockGetArgument(body, i));
  bool succeeded = refineModule(module, function, inputs);
  free(inputs);
  return succeeded;
}

void addRefineShapesDialects(MlirDialectRegistry registry) {
  mlirDialectHandleInsertDialect(mlirGetDialectHandle__arith__(), registry);
  mlirDialectHandleInsertDialect(mlirGetDialectHandle__tensor__(), registry);
}

static MlirLogicalResult run(const BridgePass *pass, MlirOperation module,
                             const char *const *values) {
  return logicalResult(refineShapes(module, optionText(pass, values, &entryOption),
                                    optionText(pass, values, &inputShapesOption)));
}

static const BridgePassOption *const options[] = {&entryOption, &inputShapesOption, NULL};

const BridgePass refineShapesPass = {.argument = "ts-refine-shapes",
                                     .description = "Make every knowable shape static",
                                     .options = options,
                                     .addDependentDialects = addRefineShapesDialects,
                                     .run = run};
