#include "passes/hoist/hoist.h"

#include "capi/core/globals.h"

static MlirWalkResult findConstantArgument(MlirOperation op, void *isFound) {
  if (!opIs(op, "func.func"))
    return MlirWalkResultAdvance;
  MlirBlock entry = opBlock(op, 0);
  for (intptr_t i = 0; !mlirBlockIsNull(entry) && i < mlirBlockGetNumArguments(entry); ++i)
    *(bool *)isFound |= isConstantArgument(mlirBlockGetArgument(entry, i));
  return MlirWalkResultSkip;
}

bool sessionWillHoist(const Session *session) {
  bool willHoist = session->options.hoist;
  if (!willHoist)
    mlirOperationWalk(session->module, findConstantArgument, &willHoist, MlirWalkPreOrder);
  return willHoist;
}
