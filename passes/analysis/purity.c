#include "passes/analysis/purity.h"

#include "passes/ops/interpreter/converter.h"
#include "passes/ops/interpreter/scratch.h"
#include "passes/ops/model_dialect.h"
#include "passes/ops/roles.h"

void purityDestroy(Purity *purity) {
  callGraphDestroy(&purity->calls);
  free(purity->isImpure);
}

static bool hasNoEffect(MlirOperation op, BridgeSymbolCache *symbols) {
  return bridgeOpHasNoOwnEffect(op) ||
         opHas(op, TRAIT_UPDATES_LOOP | TRAIT_NO_EFFECT | TRAIT_CONSTANT | TRAIT_INLINED) ||
         !mlirOperationIsNull(loadedImmutableGlobal(op, symbols));
}

/// An op without effects or inputs, such as gpu.thread_id, may still depend on where it runs.
static bool dependsOnlyOnInputs(MlirOperation op, BridgeSymbolCache *symbols) {
  return mlirOperationGetNumOperands(op) || mlirOperationGetNumRegions(op) ||
         !mlirOperationGetNumResults(op) ||
         opHas(op, TRAIT_SELF_CONTAINED | TRAIT_CONSTANT | TRAIT_INLINED) ||
         !mlirOperationIsNull(loadedImmutableGlobal(op, symbols));
}

/// Whether nothing tells what `op` does: it is unregistered or declares no effects, and is no call.
static bool opIsUnknown(MlirOperation op, BridgeSymbolCache *symbols) {
  if (!bridgeOpHasUnknownEffects(op) || bridgeOpIsCall(op) || hasNoEffect(op, symbols) ||
      opHas(op, TRAIT_ALLOCATES) || opRowOf(op)->descriptor || opRowOf(op)->callee)
    return false;
  // One that names a declaration calls an external function.
  MlirOperation named =
      bridgeSymbolCacheLookup(symbols, op, opFindAttribute(op, mlirAttributeIsASymbolRef));
  return mlirOperationIsNull(named) || !opIsFunctionLike(named) || functionHasBody(named);
}

/// For an unknown op. Without results it is there for its effect, unless it ends a block.
static bool looksPure(MlirOperation op, BridgeSymbolCache *symbols) {
  if (!mlirOperationGetNumResults(op))
    return !mlirOperationGetNumRegions(op) && mlirOperationIsNull(mlirOperationGetNextInBlock(op));
  return mlirOperationGetNumOperands(op) || mlirOperationGetNumRegions(op) ||
         opLooksConstant(op, symbols);
}

Reason reasonNotPure(MlirOperation op, BridgeSymbolCache *symbols) {
  Reason reason = reasonNeverToFold(op);
  if (reason)
    return reason;
  if (opRowOf(op)->converter)
    return opIsInlined(op) ? REASON_NONE : converterLookup(op, NULL).reason;
  return opIsUnknown(op, symbols) ? REASON_UNKNOWN_OP : REASON_NONE;
}

/// An op that declares an effect has it, whatever it is lowered to. One without results is there
/// for its effect.
static bool isPureOnceLowered(const Purity *purity, MlirOperation op) {
  if (opIsInlined(op))
    return true;
  if (!mlirOperationGetNumResults(op) ||
      !(bridgeOpHasNoOwnEffect(op) || bridgeOpHasUnknownEffects(op)))
    return purity->trustsUnknownOps && bridgeOpHasUnknownEffects(op) &&
           looksPure(op, purity->calls.symbols);
  if (purity->trustsConverters || converterLookup(op, NULL).function.ptr)
    return true;
  return purity->trustsUnknownOps && looksPure(op, purity->calls.symbols);
}

static bool isPureApartFromCalls(const Purity *purity, MlirOperation op) {
  BridgeSymbolCache *symbols = purity->calls.symbols;
  if (reasonNeverToFold(op))
    return purity->trustsUnknownOps && mlirOperationGetNumResults(op) && looksPure(op, symbols);
  if (opRowOf(op)->converter)
    return isPureOnceLowered(purity, op);
  if (hasNoEffect(op, symbols) ? dependsOnlyOnInputs(op, symbols) : opHas(op, TRAIT_ASSERTS))
    return true;
  const PrerunOpDescriptor *descriptor = opRowOf(op)->descriptor;
  if (descriptor)
    return descriptor->runTime.kernel != NULL;
  return purity->trustsUnknownOps && opIsUnknown(op, symbols) && looksPure(op, symbols);
}

/// The linker may put another body in the place of a weak one, unless all must be the same.
static bool mayBeReplaced(MlirOperation function) {
  MlirAttribute linkage = opAttribute(function, "linkage");
  char *text = mlirAttributeIsNull(linkage) ? NULL : attributeToText(linkage);
  bool isWeak = text && (strstr(text, "weak>") || strstr(text, "linkonce>"));
  free(text);
  return isWeak;
}

/// Null for a call that must not be folded, however pure its callee.
static MlirOperation foldableCallee(const Purity *purity, MlirOperation op) {
  return reasonNeverToFold(op) ? (MlirOperation){NULL} : calleeByRow(op, purity->calls.symbols);
}

/// Whether the function is pure if all that it calls is.
static bool hasPureBody(const Purity *purity, MlirOperation function) {
  FOR_EACH_NESTED_OP_SKIPPING (op, function, opRowOf(op)->converter && op.ptr != function.ptr)
    if (!mlirOperationEqual(op, function) && !isPureApartFromCalls(purity, op) &&
        mlirOperationIsNull(foldableCallee(purity, op)))
      return false;
  // A function that ends in some other way than a return, as async.func does, makes its own
  // results.
  FOR_EACH_BLOCK (block, mlirOperationGetRegion(function, 0)) {
    MlirOperation last = mlirBlockGetTerminator(block);
    if (last.ptr && bridgeOpHasNoOwnEffect(last) && !mlirOperationGetNumSuccessors(last) &&
        !bridgeOpIsReturn(last))
      return false;
  }
  return functionHasBody(function) && !mayBeReplaced(function);
}

/// Starts from every function that is impure in itself, and spreads that to its callers.
static void findImpureFunctions(Purity *purity) {
  int count = callGraphBuild(&purity->calls), *pending = NULL;
  purity->isImpure = allocate((size_t)count, sizeof(bool));
  for (int f = 0; f < count; ++f)
    if (!hasPureBody(purity, purity->calls.nodes[f].key))
      arrput(pending, f);
  while (arrlen(pending)) {
    int f = arrpop(pending);
    if (f < 0 || purity->isImpure[f])
      continue;
    purity->isImpure[f] = true;
    for (ptrdiff_t i = 0; i < arrlen(purity->calls.nodes[f].callers); ++i)
      arrput(pending, purity->calls.nodes[f].callers[i]);
  }
  arrfree(pending);
}

bool opIsPure(Purity *purity, MlirOperation op) {
  if (isPureApartFromCalls(purity, op))
    return true;
  int callee = callGraphFind(&purity->calls, foldableCallee(purity, op));
  if (callee >= 0 && !purity->isImpure)
    findImpureFunctions(purity);
  return callee >= 0 && !purity->isImpure[callee];
}

bool opIsRemovable(MlirOperation op, BridgeSymbolCache *symbols) {
  if (opHas(op, TRAIT_ALLOCATES))
    return true;
  FOR_EACH_NESTED_OP (inner, op)
    if (!hasNoEffect(inner, symbols) || opRowOf(inner)->neverFolds)
      return false;
  return !opHas(op, TRAIT_TERMINATOR);
}
