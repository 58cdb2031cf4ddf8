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

void clearFlagsOnChange(MlirOperation preRun, MlirOperation global, MlirValue value,
                        const MlirOperation *flags) {
  MlirOperation end = mlirBlockGetTerminator(opBlock(preRun, 0));
  MlirLocation location = mlirOperationGetLocation(global);
  MlirValue same =
      insertSameBits(end, insertGlobalLoad(end, location, global, mlirValueGetType(value)), value);
  MlirType bit = mlirValueGetType(same);
  for (ptrdiff_t i = 0; i < arrlen(flags); ++i) {
    MlirValue both[] = {insertGlobalLoad(end, location, flags[i], bit), same};
    insertGlobalStore(end, location, flags[i], emitBefore(end, "arith.andi", 2, both, bit, NULL));
  }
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
