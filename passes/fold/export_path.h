// Refuses an export that would lose data.

#ifndef PRERUN_FOLD_EXPORT_PATH_H
#define PRERUN_FOLD_EXPORT_PATH_H

#include "passes/session.h"

/// From now on, each path takes one export. A tool's process is one invocation, in which
/// --split-input-file or nested modules may run a pass several times; an embedder's is not.
/// `getInputPath` names the tool's input, as the module's location need not.
void guardToolFiles(const char *(*getInputPath)(void));

/// False, after an error, if `export=` is an input, another output, or a path already taken;
/// or if `report=` is an input or cannot be written, which must show before anything is exported.
bool checkExportPath(const Session *session);

#endif // PRERUN_FOLD_EXPORT_PATH_H
