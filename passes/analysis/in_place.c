#include "passes/analysis/in_place.h"

#include "capi/bridge/bufferization.h"
#include "passes/analysis/groups.h"
#include "passes/ops/roles.h"

/// The tensor arguments of the regions of loops, as an stb_ds array.
static MlirValue *collectLoopArguments(MlirOperation module) {
  MlirValue *found = NULL;
  FOR_EACH_NESTED_OP (op, module) {
    // No op of a front end has a destination, so its loops allocate what they yield.
    if (!mlirOperationGetNumRegions(op) || !bridgeOpIsLoop(op) || opIsFrontEnd(op))
      continue;
    for (intptr_t r = 0; r < mlirOperationGetNumRegions(op); ++r) {
      MlirBlock entry = opBlock(op, r);
      for (intptr_t i = 0; !mlirBlockIsNull(entry) && i < mlirBlockGetNumArguments(entry); ++i)
        if (valueIsTensor(mlirBlockGetArgument(entry, i)))
          arrput(found, mlirBlockGetArgument(entry, i));
    }
  }
  return found;
}

/// Follows each loop's arguments to the tensors that are the same buffer. It enters a callee only
/// if that gives the buffer back.
static void findCarriedTensors(CarriedTensors **known, MlirOperation module) {
  Aliases aliases = {.calls = {.module = module, .symbols = bridgeSymbolCacheCreate()}};
  MlirValue *pending = collectLoopArguments(module);
  while (arrlen(pending)) {
    MlirValue value = arrpop(pending);
    if (mlirValueIsNull(value) || hmgeti(*known, value.ptr) >= 0)
      continue;
    hmputs(*known, (CarriedTensors){.key = value.ptr});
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
  bridgeSymbolCacheDestroy(aliases.calls.symbols);
}

bool resultMustStayInPlace(CarriedTensors **known, MlirValue result) {
  enum { MOST_USES_ASKED_AGAIN = 16 };
  if (!valueIsTensor(result))
    return false;
  // No call leaves its symbol table, and other threads may be changing what lies outside it.
  MlirOperation module = mlirBlockGetParentOperation(blockOfValue(result));
  while (!bridgeOpIsSymbolTable(module))
    module = mlirOperationGetParentOperation(module);
  if (hmgeti(*known, module.ptr) < 0) {
    hmputs(*known, (CarriedTensors){.key = module.ptr});
    findCarriedTensors(known, module);
  }
  const CarriedTensors *entry = hmgetp_null(*known, result.ptr);
  if (entry)
    return !entry->isFree;
  int numUses = 0;
  bool isWritten = false;
  FOR_EACH_USE (use, result) {
    isWritten |= useMustWriteInPlace(use);
    ++numUses;
  }
  if (numUses > MOST_USES_ASKED_AGAIN)
    hmputs(*known, ((CarriedTensors){result.ptr, !isWritten}));
  return isWritten;
}

/// Gives a new value a set of its own.
static int leaderOf(AliasSets *sets, MlirValue value) {
  hmputs(sets->tensors, (typeof(*sets->tensors)){value});
  return groupLeader(&sets->groups, (int)hmgeti(sets->tensors, value));
}

static void unite(AliasSets *sets, MlirValue a, MlirValue b) {
  int leader = leaderOf(sets, a);
  groupJoin(&sets->groups, leaderOf(sets, b), leader);
}

/// Every tensor that must be written in place is put in the set of this null value.
static const MlirValue pin;

static void uniteAt(Aliases *aliases, AliasSets *sets, MlirOpOperand use) {
  MlirValue value = mlirOpOperandGetValue(use), argument = aliasesCalleeArgument(aliases, use);
  if (useMustWriteInPlace(use))
    unite(sets, pin, value);
  BufferUse own = aliasesDescribeUse(aliases, use);
  for (ptrdiff_t i = 0; i < arrlen(own.aliases); ++i)
    if (!own.aliases[i].leavesLoop)
      unite(sets, value, own.aliases[i].value);
  if (own.aliases && !mlirValueIsNull(argument))
    unite(sets, value, argument);
  arrfree(own.aliases);
}

static void findAliasSets(AliasSets *sets, Aliases *aliases) {
  MlirValue *carried = collectLoopArguments(aliases->calls.module);
  for (ptrdiff_t i = 0; i < arrlen(carried); ++i)
    unite(sets, pin, carried[i]);
  FOR_EACH_NESTED_OP (op, aliases->calls.module)
    for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); ++i)
      if (mlirTypeIsATensor(operandType(op, i)))
        uniteAt(aliases, sets, bridgeOpGetUse(op, i));
  arrfree(carried);
}

bool aliasSetIsPinned(AliasSets *sets, Aliases *aliases, MlirValue value) {
  if (!sets->groups)
    findAliasSets(sets, aliases);
  return leaderOf(sets, value) == leaderOf(sets, pin);
}
