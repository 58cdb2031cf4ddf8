// Refuses an export that would lose data.

#ifndef PRERUN_FOLD_EXPORT_PATH_H
#define PRERUN_FOLD_EXPORT_PATH_H

#include "passes/session.h"

/// From now on, each path takes one export. A tool's process is one invocation, in which
/// --split-input-file or nested modules may run a pass several times; an embedder's is not.
void allowOneExportPerPath(void);

/// False, after an error, if `export=` is an input, the report, or a path that is already taken.
bool checkExportPath(const Session *session);

#endif // PRERUN_FOLD_EXPORT_PATH_H
