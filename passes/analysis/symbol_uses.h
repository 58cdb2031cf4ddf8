// How often, and in what way, the symbols of a module are referred to.

#ifndef PRERUN_ANALYSIS_SYMBOL_USES_H
#define PRERUN_ANALYSIS_SYMBOL_USES_H

#include "passes/ops/weights.h"

/// An entry of an stb_ds map.
typedef struct {
  MlirOperation key;
  int value;
} SymbolUses;

/// The symbols that `root` and the ops inside it refer to, once per reference, as an stb_ds array.
/// A function's calls of itself are left out.
MlirOperation *collectReferencedSymbols(MlirOperation root, BridgeSymbolCache *symbols);

SymbolUses *countSymbolUses(MlirOperation module, BridgeSymbolCache *symbols);

/// An entry of an stb_ds set.
typedef struct {
  MlirOperation key;
} SymbolSet;

/// The symbols that some other op names, but not as the callee of a func.call. Such a function may
/// be called with anything, even from its own body. The caller frees the set.
SymbolSet *findAddressesTaken(MlirOperation module, BridgeSymbolCache *symbols);

/// Whether nothing outside its module can refer to the symbol.
bool symbolIsPrivate(MlirOperation op);

static inline bool functionHasCInterface(MlirOperation function) {
  return !mlirAttributeIsNull(opAttribute(function, "llvm.emit_c_interface"));
}

/// Whether code outside the module may call the function. The C interface of a private one is
/// exported too.
static inline bool hostMayCall(MlirOperation function) {
  return !symbolIsPrivate(function) || functionHasCInterface(function);
}

#endif // PRERUN_ANALYSIS_SYMBOL_USES_H
