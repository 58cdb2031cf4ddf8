#include "passes/transforms/hoist/prepared.h"

#include "passes/ops/model_dialect.h"
#include "passes/transforms/hoist/pre_run.h"

static bool isMarkOrDonates(MlirStringRef name) {
  return refStartsWith(name, "prerun.") || attributeDonates(name);
}

/// The attributes of argument `like`, marked as those of the one that takes result `position`.
static MlirAttribute preparedAttributes(MlirOperation function, intptr_t like, intptr_t position) {
  MlirType i32 = mlirIntegerTypeGet(mlirOperationGetContext(function), 32);
  return argumentAttributesWith(function, like, PREPARED_ARGUMENT_ATTRIBUTE,
                                mlirIntegerAttrGet(i32, position), isMarkOrDonates);
}

void takePreparedWeights(const HoistFunction *function, MlirOperation preRun,
                         MlirValue **prepared) {
  MlirOperation op = function->op;
  MlirBlock entry = opBlock(op, 0);
  intptr_t numOwn = mlirBlockGetNumArguments(entry) - arrlen(*prepared);
  MlirAttribute *attributes = NULL;
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(entry); ++i)
    arrput(attributes, i < numOwn ? argumentAttributesWith(op, i, "", mlirAttributeGetNull(), NULL)
                                  : preparedAttributes(op, i, i - numOwn));
  bool *isErased = allocate(arrlenu(attributes) + arrlenu(function->arguments), sizeof(bool));
  for (ptrdiff_t i = 0; i < arrlen(function->arguments); ++i) {
    MlirValue weight = function->arguments[i];
    intptr_t position = mlirBlockArgumentGetArgNumber(weight);
    isErased[position] = true;
    if (!valueIsUsed(weight))
      continue;
    arrput(attributes, preparedAttributes(op, position, arrlen(*prepared)));
    arrput(*prepared, mlirBlockGetArgument(opBlock(preRun, 0), i));
    mlirValueReplaceAllUsesOfWith(weight, mlirBlockAddArgument(entry, mlirValueGetType(weight),
                                                               mlirValueGetLocation(weight)));
  }
  mlirOperationSetAttributeByName(
      op, ref("arg_attrs"),
      mlirArrayAttrGet(mlirOperationGetContext(op), arrlen(attributes), attributes));
  functionFollowBody(op);
  bridgeFunctionEraseArguments(op, isErased);
  setResults(preRun, *prepared);
  free(isErased);
  arrfree(attributes);
}
