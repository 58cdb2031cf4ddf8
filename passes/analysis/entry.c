#include "passes/analysis/entry.h"

#include "capi/core/functions.h"
#include "passes/ops/func/function.h"

#include <unistd.h>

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

static void reportUnknownEntry(MlirOperation module, const char *option, const char *entry,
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
  errorAt(mlirOperationGetLocation(module), "%s=%s names no function of this module%s", option,
          entry, text);
  free(text);
}

static MlirOperation chooseEntry(MlirOperation module, const char *option, const char *entry,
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
    reportUnknownEntry(module, option, entry, functions);
  else if (mlirOperationIsNull(found))
    errorAt(mlirOperationGetLocation(module),
            "no public function has a body; choose the entry function with entry=NAME");
  else if (!mlirOperationIsNull(rival) && *entry)
    errorAt(mlirOperationGetLocation(rival),
            "%s=%s names a function in several nested modules; run the pass on one of them", option,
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

static MlirOperation *listFunctions(MlirOperation module) {
  MlirOperation *functions = NULL;
  FOR_EACH_NESTED_OP_SKIPPING (op, module, opIsFunctionLike(op))
    if (opIsFunctionLike(op))
      arrput(functions, op);
  return functions;
}

/// An stb_ds array of the texts between commas, for freeTextArray. It has at least one.
static char **splitAtCommas(const char *text) {
  char **items = NULL;
  for (size_t length;; text += length + 1) {
    length = strcspn(text, ",");
    arrput(items, refToText(mlirStringRefCreate(text, length)));
    if (!text[length])
      return items;
  }
}

MlirOperation *findEntries(MlirOperation module, const char *option, const char *list) {
  MlirOperation *functions = listFunctions(module), *entries = NULL;
  bool isOneName = !*list;
  for (ptrdiff_t i = 0; i < arrlen(functions); ++i)
    isOneName |= refEquals(symbolName(functions[i]), list);
  char **names = isOneName ? NULL : splitAtCommas(list);
  for (ptrdiff_t i = 0; i < (names ? arrlen(names) : 1); ++i) {
    // An empty name in a list does not stand for the only public function.
    arrput(entries, chooseEntry(module, option, names && *names[i] ? names[i] : list, functions));
    if (mlirOperationIsNull(arrlast(entries))) {
      arrfree(entries);
      break;
    }
  }
  freeTextArray(names);
  arrfree(functions);
  return entries;
}

MlirOperation findEntryFunction(MlirOperation module, const char *entry) {
  MlirOperation *entries = findEntries(module, "entry", entry), found = {NULL};
  if (arrlen(entries) > 1)
    errorAt(mlirOperationGetLocation(module),
            "input-shapes is for one function, but entry=%s names several", entry);
  else if (entries && rankOf(entries[0], module))
    errorAt(mlirOperationGetLocation(entries[0]),
            "input-shapes cannot change @%.*s, which is not a func.func directly in the module",
            REF_ARGS(symbolName(entries[0])));
  else if (entries)
    found = entries[0];
  arrfree(entries);
  return found;
}

Status checkEntryOption(MlirOperation module, const char *entry) {
  MlirOperation *entries = *entry ? findEntries(module, "entry", entry) : NULL;
  Status status = *entry && !entries ? STATUS_ERROR : STATUS_OK;
  arrfree(entries);
  return status;
}

EntryItem *splitEntryItems(const char *text, bool arePaths) {
  EntryItem *items = NULL;
  char **texts = NULL;
  if (arePaths && access(text, F_OK) == 0)
    arrput(texts, refToText(ref(text)));
  else
    texts = splitAtCommas(text);
  for (ptrdiff_t i = 0; i < arrlen(texts); ++i) {
    char *colon = arePaths ? strchr(texts[i], ':') : strrchr(texts[i], ':');
    if (!colon || colon == texts[i] || (arePaths && access(texts[i], F_OK) == 0)) {
      arrput(items, ((EntryItem){NULL, texts[i]}));
      continue;
    }
    *colon = 0;
    arrput(items, ((EntryItem){texts[i], refToText(ref(colon + 1))}));
  }
  arrfree(texts);
  return items;
}

void entryItemsDestroy(EntryItem *items) {
  for (ptrdiff_t i = 0; i < arrlen(items); ++i) {
    free(items[i].function);
    free(items[i].text);
  }
  arrfree(items);
}
