// Which ops may not be run earlier, or more often, than the program asks.

#ifndef PRERUN_ANALYSIS_TRAPS_H
#define PRERUN_ANALYSIS_TRAPS_H

#include "passes/analysis/purity.h"

/// Whether some inputs would make `op`, or an op inside it, crash, fail an assertion or never end.
bool opMayTrap(MlirOperation op);

/// The same, but a call is judged by the body of its callee.
bool opOrCalleeMayTrap(MlirOperation op, BridgeSymbolCache *symbols);

/// Whether `op` may end the program on purpose, and so guard the ops after it.
bool opMayExit(Purity *purity, MlirOperation op);

#endif // PRERUN_ANALYSIS_TRAPS_H
