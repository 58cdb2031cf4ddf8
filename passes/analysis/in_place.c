#include "passes/analysis/in_place.h"

#include "capi/bridge/bufferization.h"
#include "passes/ops/roles.h"

static MlirWalkResult addLoopArguments(MlirOperation op, void *userData) {
  MlirValue **found = userData;
  if (!mlirOperationGetNumRegions(op))
    return MlirWalkResultAdvance;
  // No op of TOSA has a destination, so its loops allocate what they yield.
  bool carries = bridgeOpIsLoop(op) && !opIsFrontEnd(op);
  for (intptr_t r = 0; carries && r < mlirOperationGetNumRegions(op); ++r) {
    MlirBlock entry = opBlock(op, r);
    for (intptr_t i = 0; !mlirBlockIsNull(entry) && i < mlirBlockGetNumArguments(entry); ++i)
      if (valueIsTensor(mlirBlockGetArgument(entry, i)))
        arrput(*found, mlirBlockGetArgument(entry, i));
  }
  return MlirWalkResultAdvance;
}

/// The tensor arguments of the regions of loops, as an stb_ds array.
static MlirValue *collectLoopArguments(MlirOperation module) {
  MlirValue *found = NULL;
  mlirOperationWalk(module, addLoopArguments, &found, MlirWalkPreOrder);
  return found;
}

/// Follows each loop's arguments to the tensors that are the same buffer. It enters a callee only
/// if that gives the buffer back.
static void findCarriedTensors(CarriedTensors **known, MlirOperation module) {
  Aliases aliases = {.module = module, .symbols = bridgeSymbolCacheCreate()};
  MlirValue *pending = collectLoopArguments(module);
  while (arrlen(pending)) {
    MlirValue value = arrpop(pending);
    if (mlirValueIsNull(value) || hmgeti(*known, value.ptr) >= 0)
      continue;
    hmputs(*known, (CarriedTensors){value.ptr});
    FOR_EACH_USE (use, value) {
      BufferUse own = aliasesDescribeUse(&aliases, use);
      for (ptrdiff_t i = 0; i < arrlen(own.aliases); ++i)
        if (own.aliases[i].isWhole) {
          arrput(pending, own.aliases[i].value);
          arrput(pending, aliasesCalleeArgument(&aliases, use));
        }
      arrfree(own.aliases);
    }
  }
  arrfree(pending);
  aliasesDestroy(&aliases);
  bridgeSymbolCacheDestroy(aliases.symbols);
}

bool resultMustStayInPlace(CarriedTensors **known, MlirValue result) {
  if (!valueIsTensor(result))
    return false;
  FOR_EACH_USE (use, result) {
    if (useMustWriteInPlace(use))
      return true;
  }
  // No call leaves its symbol table, and other threads may be changing what lies outside it.
  MlirOperation module = mlirBlockGetParentOperation(blockOfValue(result));
  while (!bridgeOpIsSymbolTable(module))
    module = mlirOperationGetParentOperation(module);
  if (hmgeti(*known, module.ptr) < 0) {
    hmputs(*known, (CarriedTensors){module.ptr});
    findCarriedTensors(known, module);
  }
  return hmgeti(*known, result.ptr) >= 0;
}

/// Gives a new value a set of its own. The pointer lasts until the next call.
static AliasSets *findRoot(AliasSets **sets, MlirValue value) {
  ptrdiff_t at = hmgeti(*sets, value);
  if (at < 0) {
    at = hmlen(*sets);
    hmputs(*sets, ((AliasSets){value, at, false}));
  }
  AliasSets *all = *sets;
  while (all[at].parent != at)
    at = all[at].parent = all[all[at].parent].parent;
  return &all[at];
}

static void unite(AliasSets **sets, MlirValue a, MlirValue b) {
  ptrdiff_t root = findRoot(sets, a)->parent;
  AliasSets *other = findRoot(sets, b);
  other->parent = root;
  (*sets)[root].isPinned |= other->isPinned;
}

static void uniteAt(Aliases *aliases, AliasSets **sets, MlirOpOperand use) {
  MlirValue value = mlirOpOperandGetValue(use), argument = aliasesCalleeArgument(aliases, use);
  if (useMustWriteInPlace(use))
    findRoot(sets, value)->isPinned = true;
  BufferUse own = aliasesDescribeUse(aliases, use);
  for (ptrdiff_t i = 0; i < arrlen(own.aliases); ++i)
    if (!own.aliases[i].leavesLoop)
      unite(sets, value, own.aliases[i].value);
  if (own.aliases && !mlirValueIsNull(argument))
    unite(sets, value, argument);
  arrfree(own.aliases);
}

AliasSets *findAliasSets(Aliases *aliases) {
  AliasSets *sets = NULL;
  MlirValue *carried = collectLoopArguments(aliases->module);
  for (ptrdiff_t i = 0; i < arrlen(carried); ++i)
    findRoot(&sets, carried[i])->isPinned = true;
  MlirOperation *ops = collectOps(aliases->module, NULL);
  for (ptrdiff_t i = 0; i < arrlen(ops); ++i)
    for (intptr_t j = 0; j < mlirOperationGetNumOperands(ops[i]); ++j)
      if (mlirTypeIsATensor(operandType(ops[i], j)))
        uniteAt(aliases, &sets, bridgeOpGetUse(ops[i], j));
  arrfree(ops);
  arrfree(carried);
  return sets;
}

bool aliasSetIsPinned(AliasSets **sets, MlirValue value) { return findRoot(sets, value)->isPinned; }
