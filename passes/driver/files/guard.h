// Keeps the passes of a pipeline from losing one another's files, or the tool's.

#ifndef PRERUN_DRIVER_FILES_GUARD_H
#define PRERUN_DRIVER_FILES_GUARD_H

#include "passes/driver/files/conflicts.h"
#include "passes/driver/options.h"

/// The two hooks of a BridgePass that takes files. They make its files known before any pass runs.
void *declareFiles(const BridgePass *pass, MlirContext context, const char *const *values);
void retractFiles(void *declaration);

/// From now on, each path takes one export or report. A tool's process is one invocation, in which
/// --split-input-file or nested modules may run a pass several times; an embedder's is not.
/// `addToolUses` adds the tool's own files.
void guardToolFiles(void (*addToolUses)(FileUse **uses), bool (*splitsInput)(void));

/// Tells later runs in the same tool that weights were bound from `path`.
void noteFileIsBound(const char *path);

/// Whether this tool has made only dry runs, and one has left an earlier export in place.
bool dryRunKeptAnExport(void);

/// Fails if an output of the pipeline is an input or another output, or if one of this pass cannot
/// be written, which must show before anything is exported. It also tells the session what it needs
/// to know of the pipeline's files and of the tool.
MUST_USE Status checkFiles(Session *session, const BridgePass *pass, const char *const *values);

#endif // PRERUN_DRIVER_FILES_GUARD_H
