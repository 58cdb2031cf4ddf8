#include "passes/transforms/refine/refine.h"

#include "passes/analysis/dynamic_shapes.h"
#include "passes/analysis/entry.h"
#include "passes/ops/func/function.h"
#include "passes/ops/roles.h"
#include "passes/plan/copies.h"
#include "passes/plan/growth.h"
#include "passes/transforms/refine/input_shapes.h"
#include "passes/transforms/refine/solve.h"
#include "passes/transforms/refine/specialize.h"

#include "mlir-c/Dialect/Arith.h"
#include "mlir-c/Dialect/Tensor.h"

/// Copies of callees may add COPIES_PER_STEP steps for each of the module's own, plus SPARE_STEPS.
enum { COPIES_PER_STEP = 15, SPARE_STEPS = 1 << 18 };

/// The budget is kept in the note on `top`. If each round measured the module anew, the copies of
/// one would raise the budget of the next.
static Status refineWithinBudget(MlirOperation top, RefinedModule *module, Warnings **warnings) {
  int64_t left = growthReadNote(top, REFINE_OPS_LEFT);
  int64_t proportionate = COPIES_PER_STEP * (int64_t)module->numSteps;
  if (left < 0)
    left = proportionate + SPARE_STEPS;
  bool hasSufficed = solveShapes(module, left);
  // Calls that fan out without end would spend the spare steps on copies that finish nothing.
  if (!hasSufficed && left > proportionate) {
    refinedModuleForgetInstances(module);
    solveShapes(module, proportionate);
  }
  TRY(specialize(module, warnings));
  if (module->numCopiedSteps)
    growthWriteNote(top, REFINE_OPS_LEFT,
                    hasSufficed ? maxInt(left - (int64_t)module->numCopiedSteps, 0) : 0);
  return STATUS_OK;
}

/// `module` is `top`, or lies within it.
static Status refineModule(MlirOperation top, MlirOperation module, MlirOperation entry,
                           const MlirType *inputs, Warnings **warnings) {
  bool isDynamic = false;
  Status status = STATUS_OK;
  FOR_EACH_OP (op, opBlock(module, 0)) {
    if (opIsModule(op))
      status = firstFailure(status, refineModule(top, op, entry, NULL, warnings));
    else if (!isDynamic && opIsFuncFunction(op))
      isDynamic = hasDynamicShape(op);
  }
  if (failed(status) || !isDynamic)
    return status;
  RefinedModule refined = refinedModuleCreate(module);
  if (inputs)
    status = refinedModuleSetInputs(&refined, entry, inputs);
  if (isOk(status))
    status = refineWithinBudget(top, &refined, warnings);
  refinedModuleDestroy(&refined);
  return status;
}

/// Fixes the entry function's arguments to `inputShapes`, or if that is empty to the types they
/// have.
static Status refineFromEntry(MlirOperation module, const char *entry, const char *inputShapes,
                              Warnings **warnings) {
  MlirOperation function = findEntryFunction(module, entry);
  MlirType *inputs = mlirOperationIsNull(function) ? NULL : parseInputShapes(function, inputShapes);
  Status status = inputs ? refineModule(module, module, function, inputs, warnings) : STATUS_ERROR;
  free(inputs);
  return status;
}

Status refineShapes(MlirOperation module, const char *entry, const char *inputShapes,
                    Warnings **warnings) {
  // Such a dialect has a refinement of its own, which its compiler runs.
  if (opTableModelDialect() && !*inputShapes)
    return STATUS_OK;
  return *inputShapes ? refineFromEntry(module, entry, inputShapes, warnings)
                      : refineModule(module, module, (MlirOperation){NULL}, NULL, warnings);
}

Status refineShapesAgain(MlirOperation module, const char *entry, bool fixesEntry,
                         Warnings **warnings) {
  return fixesEntry && !opTableModelDialect() ? refineFromEntry(module, entry, "", warnings)
                                              : refineShapes(module, "", "", warnings);
}

void addRefineShapesDialects(MlirDialectRegistry registry) {
  mlirDialectHandleInsertDialect(mlirGetDialectHandle__arith__(), registry);
  mlirDialectHandleInsertDialect(mlirGetDialectHandle__tensor__(), registry);
  copiesAddDependentDialects(registry);
}
