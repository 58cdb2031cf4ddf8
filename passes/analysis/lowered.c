#include "passes/analysis/lowered.h"

#include "passes/analysis/purity.h"
#include "passes/ops/interpreter/converter.h"
#include "passes/ops/interpreter/scratch.h"
#include "passes/ops/roles.h"

/// `userData` is the Purity of the module that was last asked about.
static Reason judgePurity(MlirOperation function, void *userData) {
  Purity *purity = userData;
  MlirOperation module = mlirOperationGetParentOperation(function);
  BridgeSymbolCache *symbols = purity->calls.symbols;
  if (module.ptr != purity->calls.module.ptr) {
    purityDestroy(purity);
    *purity = (Purity){.calls = {.module = module, .symbols = symbols}};
  }
  FOR_EACH_NESTED_OP (op, function) {
    if (op.ptr == function.ptr || opIsPure(purity, op))
      continue;
    bool isLeftOver = opRowOf(op)->converter || mlirDialectIsNull(bridgeOpGetDialect(op));
    return isLeftOver ? REASON_NO_CONVERSION : REASON_EFFECT;
  }
  return REASON_NONE;
}

static void runBatches(BridgeSymbolCache *symbols) {
  Purity purity = {.calls.symbols = symbols};
  Converter **converters = opTableConverters();
  for (ptrdiff_t c = 0; c < arrlen(converters); ++c)
    converterRunBatch(converters[c], judgePurity, &purity);
  purityDestroy(&purity);
}

void lowerModules(const MlirOperation *modules, int count, BridgeSymbolCache *symbols) {
  for (int i = 0; i < count; ++i)
    FOR_EACH_NESTED_OP_SKIPPING (op, modules[i], opRowOf(op)->converter)
      if (opRowOf(op)->converter && !opIsInlined(op))
        converterRequest(op, LOWER_TO_RUN);
  runBatches(symbols);
}

void lowerCandidates(const Constants *candidates, BridgeSymbolCache *symbols) {
  // The steps, and then each callee once, as an stb_ds set that grows while it is walked.
  struct {
    MlirOperation key;
  } *roots = NULL;
  for (ptrdiff_t s = 0; s < arrlen(candidates->steps); ++s)
    if (candidates->steps[s].kind == STEP_WORK)
      hmputs(roots, (typeof(*roots)){candidates->steps[s].op});
  for (ptrdiff_t i = 0; i < hmlen(roots); ++i) {
    MlirOperation root = roots[i].key;
    FOR_EACH_NESTED_OP_SKIPPING (op, root, opRowOf(op)->converter) {
      MlirOperation callee = calleeByRow(op, symbols);
      if (!mlirOperationIsNull(callee))
        hmputs(roots, (typeof(*roots)){callee});
      else if (opRowOf(op)->converter && !opIsInlined(op))
        converterRequest(op, LOWER_TO_FOLD);
    }
  }
  hmfree(roots);
  runBatches(symbols);
}
