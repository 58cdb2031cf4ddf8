#include "passes/transforms/hoist/shared_globals.h"

#include "passes/transforms/hoist/globals.h"
#include "passes/transforms/hoist/pre_run.h"
#include "passes/transforms/hoist/same_bits.h"

MlirOperation insertCallOfCompute(MlirOperation preRun, MlirOperation compute,
                                  const MlirValue *results) {
  MlirBlock body = opBlock(preRun, 0);
  MlirValue *arguments = NULL;
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(body); ++i)
    arrput(arguments, mlirBlockGetArgument(body, i));
  setResults(compute, results);
  MlirOperation call = insertCall(mlirBlockGetTerminator(body), compute, arguments);
  arrfree(arguments);
  return call;
}

MlirOperation insertInvalidator(MlirOperation preRun, MlirStringRef name,
                                const MlirOperation *flags) {
  MlirOperation function = insertCompute(&(HoistFunction){.op = preRun}, preRun, name);
  MlirOperation end = mlirBlockGetTerminator(opBlock(function, 0));
  MlirLocation location = mlirOperationGetLocation(preRun);
  MlirType bit = mlirIntegerTypeGet(mlirOperationGetContext(preRun), 1);
  MlirValue same = mlirBlockAddArgument(opBlock(function, 0), bit, location);
  mlirOperationRemoveAttributeByName(function, ref("arg_attrs"));
  setResults(function, NULL);
  for (ptrdiff_t i = 0; i < arrlen(flags); ++i) {
    MlirValue both[] = {insertGlobalLoad(end, location, flags[i], bit), same};
    insertGlobalStore(end, location, flags[i], emitBefore(end, "arith.andi", 2, both, bit, NULL));
  }
  return function;
}

void clearFlagsOnChange(MlirOperation preRun, MlirOperation global, MlirValue value,
                        MlirOperation invalidator) {
  MlirOperation end = mlirBlockGetTerminator(opBlock(preRun, 0));
  MlirValue old =
      insertGlobalLoad(end, mlirOperationGetLocation(global), global, mlirValueGetType(value));
  MlirValue *arguments = NULL;
  arrput(arguments, insertSameBits(end, old, value));
  insertCall(end, invalidator, arguments);
  arrfree(arguments);
}

void loadOrCompute(const HoistFunction *function, MlirOperation flag, MlirOperation compute,
                   const SharedValue *values, MlirValue **loads) {
  MlirOperation first = mlirBlockGetFirstOperation(opBlock(function->op, 0));
  ptrdiff_t count = arrlen(values);
  MlirType *types = NULL;
  for (ptrdiff_t i = 0; i < count; ++i)
    arrput(types, mlirValueGetType(values[i].place));
  MlirOperation branch =
      insertBranchOnFlag(first, mlirOperationGetLocation(function->op), flag, types);
  MlirOperation ifValid = mlirBlockGetTerminator(opBlock(branch, 0));
  MlirOperation otherwise = mlirBlockGetTerminator(opBlock(branch, 1));
  MlirOperation call = insertCall(otherwise, compute, function->arguments);
  MlirValue *computed = NULL;
  for (ptrdiff_t i = 0; i < count; ++i) {
    MlirValue place = values[i].place;
    arrput(*loads,
           insertGlobalLoad(ifValid, mlirValueGetLocation(place), values[i].global, types[i]));
    arrput(computed, mlirOperationGetResult(call, values[i].result));
    mlirValueReplaceAllUsesOfWith(place, mlirOperationGetResult(branch, i));
  }
  mlirOperationSetOperands(ifValid, count, *loads + arrlen(*loads) - count);
  mlirOperationSetOperands(otherwise, count, computed);
  arrfree(computed);
  arrfree(types);
}
