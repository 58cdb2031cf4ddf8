// Replaces constant work by its results.

#ifndef PRERUN_FOLD_FOLD_H
#define PRERUN_FOLD_FOLD_H

#include "passes/plan/session.h"

/// Also writes `export=`. False after an error, and then the IR is as it was.
bool foldConstants(Session *session);

/// Folds only the values that are small enough to be shapes, and exports nothing. It leaves its
/// constants marked as new, for foldConstants.
bool foldSizes(Session *session, bool *hasFolded);

#endif // PRERUN_FOLD_FOLD_H
