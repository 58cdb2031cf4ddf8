// Describes any use of a tensor, a call's too. A call does to its operand what the callee does to
// its argument, which is summarised once for each function.

#ifndef PRERUN_ANALYSIS_ALIASES_H
#define PRERUN_ANALYSIS_ALIASES_H

#include "passes/analysis/buffer_use.h"

/// Start it with `module` and `symbols`, and zeros otherwise. Valid while no function changes.
typedef struct {
  MlirOperation module;
  BridgeSymbolCache *symbols;
  /// These are worked out at the first call: an stb_ds map with an entry per callee.
  struct CalleeEntry *callees;
  bool knowsCallees;
} Aliases;

void aliasesDestroy(Aliases *aliases);

/// As describeBufferUse.
BufferUse aliasesDescribeUse(Aliases *aliases, MlirOpOperand use);

/// The argument that a call's operand becomes. Null for another op, or a callee without a body.
MlirValue aliasesCalleeArgument(Aliases *aliases, MlirOpOperand use);

/// The func.call ops of `function`, as an stb_ds array that `aliases` owns.
MlirOperation *aliasesCallsOf(Aliases *aliases, MlirOperation function);

#endif // PRERUN_ANALYSIS_ALIASES_H
