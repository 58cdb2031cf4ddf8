#include "passes/analysis/entry.h"

#include "capi/core/functions.h"
#include "passes/ops/func/function.h"

/// The lowest rank wins: the module's own func.func ops, its other functions, then nested ones.
static int rankOf(MlirOperation function, MlirOperation module) {
  if (!mlirOperationEqual(mlirOperationGetParentOperation(function), module))
    return 2;
  return !opIsFuncFunction(function);
}

static bool isCandidate(MlirOperation function, const char *entry) {
  return *entry ? refEquals(symbolName(function), entry)
                : symbolIsPublic(function) && functionHasBody(function) &&
                      mlirAttributeIsNull(opAttribute(function, RUNS_ONCE_ATTRIBUTE));
}

static void reportUnknownEntry(MlirOperation module, const char *entry,
                               const MlirOperation *functions) {
  enum { MOST_LISTED = 8 };
  TextBuilder hint;
  textBegin(&hint);
  if (*entry == '@')
    fputs("; write the name without '@'", hint.file);
  fputs(arrlen(functions) ? "; it has " : "; it has none", hint.file);
  // The public ones come first, as the likelier.
  int numListed = 0;
  for (int wantsPublic = 1; wantsPublic >= 0; --wantsPublic)
    for (ptrdiff_t i = 0; i < arrlen(functions) && numListed < MOST_LISTED; ++i)
      if (symbolIsPublic(functions[i]) == wantsPublic)
        fprintf(hint.file, "%s%.*s", numListed++ ? ", " : "", REF_ARGS(symbolName(functions[i])));
  if (numListed < arrlen(functions))
    fprintf(hint.file, " and %td more", arrlen(functions) - numListed);
  char *text = textEnd(&hint);
  errorAt(mlirOperationGetLocation(module), "entry=%s names no function of this module%s", entry,
          text);
  free(text);
}

static MlirOperation chooseEntry(MlirOperation module, const char *entry,
                                 const MlirOperation *functions) {
  MlirOperation found = {NULL}, rival = {NULL};
  for (ptrdiff_t i = 0; i < arrlen(functions); ++i) {
    if (!isCandidate(functions[i], entry))
      continue;
    if (mlirOperationIsNull(found) || rankOf(functions[i], module) < rankOf(found, module)) {
      found = functions[i];
      rival.ptr = NULL;
    } else if (mlirOperationIsNull(rival) &&
               rankOf(functions[i], module) == rankOf(found, module)) {
      rival = functions[i];
    }
  }
  if (mlirOperationIsNull(found) && *entry)
    reportUnknownEntry(module, entry, functions);
  else if (mlirOperationIsNull(found))
    errorAt(mlirOperationGetLocation(module),
            "no public function has a body; choose the entry function with entry=NAME");
  else if (!mlirOperationIsNull(rival) && *entry)
    errorAt(mlirOperationGetLocation(rival),
            "entry=%s names a function in several nested modules; run the pass on one of them",
            entry);
  else if (!mlirOperationIsNull(rival))
    errorAt(mlirOperationGetLocation(rival),
            "both @%.*s and @%.*s are public; choose the entry function with entry=NAME",
            REF_ARGS(symbolName(found)), REF_ARGS(symbolName(rival)));
  else if (!functionHasBody(found))
    errorAt(mlirOperationGetLocation(found), "entry function @%s has no body", entry);
  else
    return found;
  return (MlirOperation){NULL};
}

MlirOperation findEntry(MlirOperation module, const char *entry) {
  MlirOperation *functions = NULL;
  FOR_EACH_NESTED_OP_SKIPPING (op, module, opIsFunctionLike(op))
    if (opIsFunctionLike(op))
      arrput(functions, op);
  MlirOperation found = chooseEntry(module, entry, functions);
  arrfree(functions);
  return found;
}

MlirOperation findEntryFunction(MlirOperation module, const char *entry) {
  MlirOperation found = findEntry(module, entry);
  if (mlirOperationIsNull(found) || rankOf(found, module) == 0)
    return found;
  errorAt(mlirOperationGetLocation(found),
          "input-shapes cannot change @%.*s, which is not a func.func directly in the module",
          REF_ARGS(symbolName(found)));
  return (MlirOperation){NULL};
}

Status checkEntryOption(MlirOperation module, const char *entry) {
  return *entry && mlirOperationIsNull(findEntry(module, entry)) ? STATUS_ERROR : STATUS_OK;
}
