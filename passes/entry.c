#include "passes/entry.h"

#include "capi/core/functions.h"

static MlirOperation findByName(MlirOperation module, const char *entry) {
  FOR_EACH_OP (op, opBlock(module, 0)) {
    if (!opIs(op, "func.func") || !refEquals(symbolName(op), entry))
      continue;
    if (functionHasBody(op))
      return op;
    errorAt(mlirOperationGetLocation(op), "entry function @%s has no body", entry);
    return (MlirOperation){NULL};
  }
  errorAt(mlirOperationGetLocation(module), "entry=%s names no function of this module", entry);
  return (MlirOperation){NULL};
}

MlirOperation findEntryFunction(MlirOperation module, const char *entry) {
  if (*entry)
    return findByName(module, entry);
  MlirOperation found = {NULL};
  FOR_EACH_OP (op, opBlock(module, 0)) {
    if (!opIs(op, "func.func") || !symbolIsPublic(op) || !functionHasBody(op) ||
        !mlirAttributeIsNull(opAttribute(op, RUNS_ONCE_ATTRIBUTE)))
      continue;
    if (!mlirOperationIsNull(found)) {
      errorAt(mlirOperationGetLocation(op),
              "both @%.*s and @%.*s are public; choose the entry function with entry=NAME",
              REF_ARGS(symbolName(found)), REF_ARGS(symbolName(op)));
      return (MlirOperation){NULL};
    }
    found = op;
  }
  if (mlirOperationIsNull(found))
    errorAt(mlirOperationGetLocation(module),
            "no public function has a body; choose the entry function with entry=NAME");
  return found;
}
