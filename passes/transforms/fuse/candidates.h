// Picks the permutations that are worth a trial. Most are a weight's only reader, and are sure to
// be stored in its place.

#ifndef PRERUN_FUSE_CANDIDATES_H
#define PRERUN_FUSE_CANDIDATES_H

#include "passes/analysis/cache.h"

/// The results of the constant permutations that the growth rule may refuse, as an stb_ds array.
MlirValue *findCandidates(AnalysisCache *analyses);

#endif // PRERUN_FUSE_CANDIDATES_H
