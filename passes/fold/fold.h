// Replaces constant work by its results.

#ifndef PRERUN_FOLD_FOLD_H
#define PRERUN_FOLD_FOLD_H

#include "passes/session.h"

/// Also writes `export=`. False after an error, and then the IR is as it was.
bool foldConstants(Session *session);

#endif // PRERUN_FOLD_FOLD_H
