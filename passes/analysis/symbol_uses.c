#include "passes/analysis/symbol_uses.h"

#include "passes/ops/weights.h"

typedef struct {
  BridgeSymbolCache *symbols;
  MlirOperation user, *found;
} ReferenceSearch;

static void addIfFromOutside(MlirAttribute name, void *userData) {
  ReferenceSearch *search = userData;
  MlirOperation symbol = bridgeSymbolCacheLookup(search->symbols, search->user, name);
  if (!mlirOperationIsNull(symbol) && !opIsWithin(search->user, symbol))
    arrput(search->found, symbol);
}

MlirOperation *collectReferencedSymbols(MlirOperation root, BridgeSymbolCache *symbols) {
  ReferenceSearch search = {.symbols = symbols};
  FOR_EACH_NESTED_OP (op, root) {
    search.user = op;
    if (mlirOperationGetNumOperands(op) || !opOnlyHoldsElements(op))
      bridgeOpWalkSymbolReferences(op, addIfFromOutside, &search);
  }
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
