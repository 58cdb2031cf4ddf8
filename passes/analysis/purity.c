#include "passes/analysis/purity.h"

#include "capi/core/functions.h"
#include "passes/ops/roles.h"
#include "passes/ops/table.h"

void purityDestroy(Purity *purity) { hmfree(purity->functions); }

static bool hasNoEffect(MlirOperation op, BridgeSymbolCache *symbols) {
  return bridgeOpHasNoOwnEffect(op) || opHas(op, TRAIT_UPDATES_LOOP) ||
         !mlirOperationIsNull(loadedImmutableGlobal(op, symbols));
}

/// An op without effects or inputs, such as gpu.thread_id, may still depend on where it runs.
static bool dependsOnlyOnInputs(MlirOperation op, BridgeSymbolCache *symbols) {
  return mlirOperationGetNumOperands(op) || mlirOperationGetNumRegions(op) ||
         !mlirOperationGetNumResults(op) || bridgeOpIsConstantLike(op) ||
         opHas(op, TRAIT_SELF_CONTAINED) ||
         !mlirOperationIsNull(loadedImmutableGlobal(op, symbols));
}

bool opIsUnknown(MlirOperation op, BridgeSymbolCache *symbols) {
  if (!bridgeOpHasUnknownEffects(op) || bridgeOpIsCall(op) || hasNoEffect(op, symbols) ||
      opHas(op, TRAIT_ALLOCATES) || opRowOf(op)->descriptor)
    return false;
  // One that names a declaration calls an external function.
  MlirOperation named =
      bridgeSymbolCacheLookup(symbols, op, opFindAttribute(op, mlirAttributeIsASymbolRef));
  return mlirOperationIsNull(named) || !opIsFunctionLike(named) || functionHasBody(named);
}

/// For an unknown op without inputs, which may read anything. It passes for a constant if a value
/// is written on it or on its global, or if its name says so, as torch.constant.none does.
static bool looksConstant(MlirOperation op, BridgeSymbolCache *symbols) {
  MlirOperation holder = valueHolderOf(op, symbols);
  char *name = refToText(opName(op));
  bool isNamedSo = strcasestr(name, ".const") || strcasestr(name, ".iota");
  free(name);
  return isNamedSo || !mlirAttributeIsNull(opAttribute(holder, "value")) ||
         !mlirAttributeIsNull(opFindAttribute(holder, mlirAttributeIsAElements)) ||
         !mlirAttributeIsNull(foreignParameterOf(holder));
}

/// For an unknown op. Without results it is there for its effect, unless it ends a block.
static bool looksPure(MlirOperation op, BridgeSymbolCache *symbols) {
  if (!mlirOperationGetNumResults(op))
    return !mlirOperationGetNumRegions(op) && mlirOperationIsNull(mlirOperationGetNextInBlock(op));
  return mlirOperationGetNumOperands(op) || mlirOperationGetNumRegions(op) ||
         looksConstant(op, symbols);
}

static bool isPureApartFromCalls(const Purity *purity, MlirOperation op) {
  BridgeSymbolCache *symbols = purity->symbols;
  if (hasNoEffect(op, symbols) ? dependsOnlyOnInputs(op, symbols) : opHas(op, TRAIT_ASSERTS))
    return true;
  const PrerunOpDescriptor *descriptor = opRowOf(op)->descriptor;
  if (descriptor)
    return descriptor->runTime.kernel != NULL;
  return purity->trustsUnknownOps && opIsUnknown(op, symbols) && looksPure(op, symbols);
}

/// Starts from every function that is impure in itself, and spreads that to its callers.
static void findPureFunctions(Purity *purity) {
  struct {
    MlirOperation key;
    MlirOperation *value;
  } *callers = NULL;
  MlirOperation *functions = collectOps(purity->module, "func.func"), *impure = NULL;
  for (ptrdiff_t f = 0; f < arrlen(functions); ++f) {
    MlirOperation *ops = collectOps(functions[f], NULL);
    bool isPure = functionHasBody(functions[f]);
    for (ptrdiff_t i = 1; isPure && i < arrlen(ops); ++i) {
      if (!opIs(ops[i], "func.call")) {
        isPure = isPureApartFromCalls(purity, ops[i]);
        continue;
      }
      MlirOperation callee = calleeOf(ops[i], purity->symbols), *known = hmget(callers, callee);
      arrput(known, functions[f]);
      hmput(callers, callee, known);
    }
    arrfree(ops);
    hmput(purity->functions, functions[f], isPure);
    if (!isPure)
      arrput(impure, functions[f]);
  }
  while (arrlen(impure)) {
    MlirOperation callee = arrpop(impure), *own = hmget(callers, callee);
    for (ptrdiff_t i = 0; i < arrlen(own); ++i)
      if (hmget(purity->functions, own[i])) {
        hmput(purity->functions, own[i], false);
        arrput(impure, own[i]);
      }
  }
  for (ptrdiff_t i = 0; i < hmlen(callers); ++i)
    arrfree(callers[i].value);
  hmfree(callers);
  arrfree(functions);
  arrfree(impure);
  purity->knowsFunctions = true;
}

bool opIsPure(Purity *purity, MlirOperation op) {
  if (!opIs(op, "func.call"))
    return isPureApartFromCalls(purity, op);
  if (!purity->knowsFunctions)
    findPureFunctions(purity);
  MlirOperation callee = calleeOf(op, purity->symbols);
  return hmget(purity->functions, callee);
}

bool opIsRemovable(MlirOperation op, BridgeSymbolCache *symbols) {
  if (opHas(op, TRAIT_ALLOCATES))
    return true;
  if (!mlirOperationGetNumRegions(op))
    return hasNoEffect(op, symbols) && !bridgeOpIsTerminator(op);
  MlirOperation *ops = collectOps(op, NULL);
  bool isRemovable = !bridgeOpIsTerminator(op);
  for (ptrdiff_t i = 0; isRemovable && i < arrlen(ops); ++i)
    isRemovable = hasNoEffect(ops[i], symbols);
  arrfree(ops);
  return isRemovable;
}
