#include "passes/analysis/symbol_uses.h"

typedef struct {
  BridgeSymbolCache *symbols;
  MlirOperation user;
  MlirOperation *found;
} Search;

static void addReference(MlirAttribute reference, void *userData) {
  Search *search = userData;
  MlirOperation symbol = bridgeSymbolCacheLookup(search->symbols, search->user, reference);
  MlirOperation around = search->user;
  while (!mlirOperationIsNull(around) && !mlirOperationEqual(around, symbol))
    around = mlirOperationGetParentOperation(around);
  if (!mlirOperationIsNull(symbol) && mlirOperationIsNull(around))
    arrput(search->found, symbol);
}

static MlirWalkResult searchOp(MlirOperation op, void *userData) {
  ((Search *)userData)->user = op;
  bridgeOpWalkSymbolReferences(op, addReference, userData);
  return MlirWalkResultAdvance;
}

MlirOperation *collectReferencedSymbols(MlirOperation root, BridgeSymbolCache *symbols) {
  Search search = {.symbols = symbols};
  mlirOperationWalk(root, searchOp, &search, MlirWalkPreOrder);
  return search.found;
}

SymbolUses *countSymbolUses(MlirOperation module, BridgeSymbolCache *symbols) {
  SymbolUses *uses = NULL;
  MlirOperation *referenced = collectReferencedSymbols(module, symbols);
  for (ptrdiff_t i = 0; i < arrlen(referenced); ++i) {
    int count = hmget(uses, referenced[i]);
    hmput(uses, referenced[i], count + 1);
  }
  arrfree(referenced);
  return uses;
}

bool symbolIsPrivate(MlirOperation op) {
  MlirAttribute visibility = opAttribute(op, "sym_visibility");
  return !symbolIsPublic(op) && refEquals(mlirStringAttrGetValue(visibility), "private");
}
