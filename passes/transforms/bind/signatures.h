// Removes arguments from functions of any dialect, and the operands for them from every call.

#ifndef PRERUN_BIND_SIGNATURES_H
#define PRERUN_BIND_SIGNATURES_H

#include "capi/core/functions.h"

/// The changes that are planned. Start it with zeros.
typedef struct {
  /// stb_ds maps: a flag per argument of each function, and the function that each call goes to.
  struct {
    MlirOperation key;
    bool *value;
  } *erased;
  struct {
    MlirOperation key;
    MlirOperation value;
  } *callees;
} Signatures;

void signaturesRemoveArgument(Signatures *signatures, MlirValue argument);

/// Finds the calls among `ops`, an stb_ds array of all the module's. Fails if a signature cannot
/// change.
MUST_USE Status signaturesCheck(Signatures *signatures, const MlirOperation *ops,
                                BridgeSymbolCache *symbols);

/// Makes the changes, once they are checked and the arguments are unused.
void signaturesApply(Signatures *signatures);

void signaturesDestroy(Signatures *signatures);

#endif // PRERUN_BIND_SIGNATURES_H
