// Replaces constant work by its results.

#ifndef PRERUN_FOLD_FOLD_H
#define PRERUN_FOLD_FOLD_H

#include "passes/plan/session.h"

/// Also writes `export=`. After an error, the IR is as it was.
MUST_USE Status foldConstants(Session *session);

/// Folds only the values that are small enough to be shapes, and exports nothing. It leaves its
/// constants marked as new, for foldConstants.
MUST_USE Status foldSizes(Session *session, bool *hasFolded);

#endif // PRERUN_FOLD_FOLD_H
