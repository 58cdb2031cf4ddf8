// Makes one function's @NAME_pre_run, and the check at the top of @NAME that runs it.

#ifndef PRERUN_HOIST_PRE_RUN_H
#define PRERUN_HOIST_PRE_RUN_H

#include "passes/plan/hoist_functions.h"

/// A region of one block, which holds only a terminator.
MlirRegion createBody(const char *terminator, MlirLocation location);

/// Inserts before `function` a twin of the same visibility that takes its constant arguments, and
/// only returns.
MlirOperation insertPreRun(const HoistFunction *function, MlirStringRef name);

/// As insertPreRun, but private, and before `preRun`. It takes over the work from that.
MlirOperation insertCompute(const HoistFunction *function, MlirOperation preRun,
                            MlirStringRef name);

/// Inserts before `anchor` a call of `callee` with the stb_ds array `arguments`.
MlirOperation insertCall(MlirOperation anchor, MlirOperation callee, const MlirValue *arguments);

/// Inserts before `anchor` an scf.if on the global `flag`, whose branches only yield. It has an
/// else branch if the stb_ds array `results` has any types.
MlirOperation insertBranchOnFlag(MlirOperation anchor, MlirLocation location, MlirOperation flag,
                                 const MlirType *results);

/// Makes `preRun` return the stb_ds array `values`.
void setResults(MlirOperation preRun, const MlirValue *values);

/// Keeps a later run from hoisting out of `function` again.
void markHoisted(MlirOperation function);

/// Copies into `preRun` the steps of `function` that give its stored values, and those that move
/// and may fail an assertion. Sets `copies`, which has an entry per value, at their originals.
void copySteps(WorkGraph *graph, const HoistFunction *function, MlirOperation preRun,
               BridgeSymbolCache *symbols, MlirValue *copies);

/// Inserts before the return of `preRun` a store of `value` to `flag`.
void setFlag(MlirOperation preRun, MlirOperation flag, bool value);

/// Makes `function` start by calling `preRun`, if `flag` says that it is due.
void insertFirstCall(const HoistFunction *function, MlirOperation preRun, MlirOperation flag);

/// Keeps bufferization from overwriting the weights that both functions read, and appends those
/// to the stb_ds array `*protected`.
void protectArguments(WorkGraph *graph, const HoistFunction *function, MlirOperation preRun,
                      MlirValue **protected);

#endif // PRERUN_HOIST_PRE_RUN_H
