#include "capi/core/functions.h"

void addArgumentAttributes(MlirOperation function, const char *name, const MlirAttribute *values,
                           intptr_t count) {
  MlirContext context = mlirOperationGetContext(function);
  MlirAttribute before = opAttribute(function, "arg_attrs");
  MlirAttribute *after = allocate((size_t)count, sizeof(MlirAttribute));
  for (intptr_t i = 0; i < count; ++i) {
    MlirNamedAttribute *entries = NULL;
    MlirAttribute own = mlirAttributeIsNull(before) ? mlirDictionaryAttrGet(context, 0, NULL)
                                                    : mlirArrayAttrGetElement(before, i);
    for (intptr_t j = 0; j < mlirDictionaryAttrGetNumElements(own); ++j) {
      MlirNamedAttribute entry = mlirDictionaryAttrGetElement(own, j);
      if (mlirAttributeIsNull(values[i]) || !refEquals(mlirIdentifierStr(entry.name), name))
        arrput(entries, entry);
    }
    if (!mlirAttributeIsNull(values[i]))
      arrput(entries, namedAttribute(name, values[i]));
    after[i] = mlirDictionaryAttrGet(context, arrlen(entries), entries);
    arrfree(entries);
  }
  mlirOperationSetAttributeByName(function, ref("arg_attrs"),
                                  mlirArrayAttrGet(context, count, after));
  free(after);
}

MlirOperation calleeOf(MlirOperation op, BridgeSymbolCache *symbols) {
  return opIs(op, "func.call") ? bridgeSymbolCacheLookup(symbols, op, opAttribute(op, "callee"))
                               : (MlirOperation){NULL};
}

typedef struct {
  BridgeSymbolCache *symbols;
  MlirOperation user;
  /// The user's callee, until the one reference that the call accounts for has been met.
  MlirOperation callee;
  SymbolSet *taken;
} Search;

static void noteReference(MlirAttribute reference, void *userData) {
  Search *search = userData;
  MlirOperation symbol = bridgeSymbolCacheLookup(search->symbols, search->user, reference);
  if (mlirOperationEqual(symbol, search->callee))
    search->callee = (MlirOperation){NULL};
  else if (!mlirOperationIsNull(symbol) && !mlirOperationEqual(symbol, search->user))
    hmputs(search->taken, (SymbolSet){symbol});
}

static MlirWalkResult searchOp(MlirOperation op, void *userData) {
  Search *search = userData;
  search->user = op;
  search->callee = calleeOf(op, search->symbols);
  bridgeOpWalkSymbolReferences(op, noteReference, search);
  return MlirWalkResultAdvance;
}

SymbolSet *findAddressesTaken(MlirOperation module, BridgeSymbolCache *symbols) {
  Search search = {.symbols = symbols};
  mlirOperationWalk(module, searchOp, &search, MlirWalkPreOrder);
  return search.taken;
}

MlirAttribute nameForCopy(MlirSymbolTable table, MlirOperation function, size_t *suffix) {
  MlirAttribute name = mlirAttributeGetNull();
  while (mlirAttributeIsNull(name)) {
    char *text = formatText("%.*s_%zu", REF_ARGS(symbolName(function)), (*suffix)++);
    if (mlirOperationIsNull(mlirSymbolTableLookup(table, ref(text))))
      name = mlirStringAttrGet(mlirOperationGetContext(function), ref(text));
    free(text);
  }
  return name;
}
