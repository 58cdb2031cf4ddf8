#include "passes/analysis/symbol_uses.h"

#include "capi/core/functions.h"

typedef struct {
  MlirOperation user;
  MlirOperation symbol;
  /// Set for the one reference that names a func.call's callee.
  bool isCall;
} Reference;

typedef struct {
  BridgeSymbolCache *symbols;
  void (*visit)(Reference reference, void *userData);
  void *userData;
  MlirOperation user;
  bool hasMetCallee;
} ReferenceSearch;

static void resolveReference(MlirAttribute name, void *userData) {
  ReferenceSearch *search = userData;
  MlirOperation symbol = bridgeSymbolCacheLookup(search->symbols, search->user, name);
  if (mlirOperationIsNull(symbol))
    return;
  bool isCall =
      !search->hasMetCallee && mlirOperationEqual(symbol, calleeOf(search->user, search->symbols));
  search->hasMetCallee |= isCall;
  search->visit((Reference){search->user, symbol, isCall}, search->userData);
}

static MlirWalkResult searchOp(MlirOperation op, void *userData) {
  ReferenceSearch *search = userData;
  search->user = op;
  search->hasMetCallee = false;
  bridgeOpWalkSymbolReferences(op, resolveReference, search);
  return MlirWalkResultAdvance;
}

/// Visits the references to symbols that exist, in `root` and the ops inside it.
static void walkReferences(MlirOperation root, BridgeSymbolCache *symbols,
                           void (*visit)(Reference, void *), void *userData) {
  ReferenceSearch search = {.symbols = symbols, .visit = visit, .userData = userData};
  mlirOperationWalk(root, searchOp, &search, MlirWalkPreOrder);
}

static void addIfFromOutside(Reference reference, void *userData) {
  MlirOperation **found = userData, around = reference.user;
  while (!mlirOperationIsNull(around) && !mlirOperationEqual(around, reference.symbol))
    around = mlirOperationGetParentOperation(around);
  if (mlirOperationIsNull(around))
    arrput(*found, reference.symbol);
}

MlirOperation *collectReferencedSymbols(MlirOperation root, BridgeSymbolCache *symbols) {
  MlirOperation *found = NULL;
  walkReferences(root, symbols, addIfFromOutside, &found);
  return found;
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

static void addIfAddressTaken(Reference reference, void *userData) {
  SymbolSet **taken = userData;
  if (!reference.isCall && !mlirOperationEqual(reference.symbol, reference.user))
    hmputs(*taken, (SymbolSet){reference.symbol});
}

SymbolSet *findAddressesTaken(MlirOperation module, BridgeSymbolCache *symbols) {
  SymbolSet *taken = NULL;
  walkReferences(module, symbols, addIfAddressTaken, &taken);
  return taken;
}

bool symbolIsPrivate(MlirOperation op) {
  MlirAttribute visibility = opAttribute(op, "sym_visibility");
  return !symbolIsPublic(op) && refEquals(mlirStringAttrGetValue(visibility), "private");
}
