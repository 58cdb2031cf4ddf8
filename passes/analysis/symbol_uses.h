// How often the symbols of a module are referred to, and which can be seen from outside it.

#ifndef PRERUN_ANALYSIS_SYMBOL_USES_H
#define PRERUN_ANALYSIS_SYMBOL_USES_H

#include "passes/ops/weights.h"

/// An entry of an stb_ds map from a symbol to the number of references to it.
typedef struct {
  MlirOperation key;
  int value;
} SymbolUses;

/// The symbols that `root` and the ops inside it refer to, once per reference, as an stb_ds array.
/// A function's calls of itself are left out.
MlirOperation *collectReferencedSymbols(MlirOperation root, BridgeSymbolCache *symbols);

SymbolUses *countSymbolUses(MlirOperation module, BridgeSymbolCache *symbols);

static inline bool functionHasCInterface(MlirOperation function) {
  return !mlirAttributeIsNull(opAttribute(function, "llvm.emit_c_interface"));
}

/// Whether code outside the module may call the function. The C interface of a private one is
/// exported too.
static inline bool hostMayCall(MlirOperation function) {
  return !symbolIsPrivate(function) || functionHasCInterface(function);
}

#endif // PRERUN_ANALYSIS_SYMBOL_USES_H
