// Has the user's lowerings run on the ops that might fold. Whether such an op is pure, and so
// whether it is constant, is then read from its lowered form.

#ifndef PRERUN_ANALYSIS_LOWERED_H
#define PRERUN_ANALYSIS_LOWERED_H

#include "passes/analysis/constants.h"

/// `candidates` is what would be constant if every op that has a converter were pure. This lowers
/// the ops of its steps, and of the functions that those call, in one batch per converter.
void lowerCandidates(const Constants *candidates, BridgeSymbolCache *symbols);

/// The same for every op of these modules, so that they can be run whole.
void lowerModules(const MlirOperation *modules, int count, BridgeSymbolCache *symbols);

#endif // PRERUN_ANALYSIS_LOWERED_H
