#include "passes/driver/check/last_uses.h"

#include "capi/bridge/newer_api.h"
#include "passes/ops/interpreter/scratch.h"
#include "passes/ops/model_dialect.h"

/// Moves `*last` to the last op of `block` that reads the value, itself or in its regions. False if
/// an op outside the block does.
static bool findLastUser(MlirValue value, MlirBlock block, MlirOperation *last) {
  FOR_EACH_USE (use, value) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    // The users of an inlined op read its operands.
    for (intptr_t i = 0; opIsInlined(user) && i < mlirOperationGetNumResults(user); ++i)
      if (!findLastUser(mlirOperationGetResult(user, i), block, last))
        return false;
    while (user.ptr && !mlirBlockEqual(mlirOperationGetBlock(user), block))
      user = mlirOperationGetParentOperation(user);
    if (!user.ptr)
      return false;
    if (!last->ptr || mlirOperationIsBeforeInBlock(*last, user))
      *last = user;
  }
  return true;
}

static void addValue(LastUses **lastUses, MlirValue value) {
  MlirOperation last = {NULL};
  if (!mlirTypeIsATensor(builtinTypeOf(mlirValueGetType(value))) ||
      !findLastUser(value, blockOfValue(value), &last) || !last.ptr)
    return;
  MlirValue *values = hmget(*lastUses, last);
  arrput(values, value);
  hmput(*lastUses, last, values);
}

LastUses *findLastUses(MlirOperation module) {
  LastUses *lastUses = NULL;
  FOR_EACH_NESTED_OP (op, module) {
    for (intptr_t i = 0; i < mlirOperationGetNumResults(op); ++i)
      addValue(&lastUses, mlirOperationGetResult(op, i));
    for (intptr_t r = 0; r < mlirOperationGetNumRegions(op); ++r)
      FOR_EACH_BLOCK (block, mlirOperationGetRegion(op, r))
        for (intptr_t i = 0; i < mlirBlockGetNumArguments(block); ++i)
          addValue(&lastUses, mlirBlockGetArgument(block, i));
  }
  return lastUses;
}

void lastUsesDestroy(LastUses *lastUses) {
  for (ptrdiff_t i = 0; i < hmlen(lastUses); ++i)
    arrfree(lastUses[i].value);
  hmfree(lastUses);
}
