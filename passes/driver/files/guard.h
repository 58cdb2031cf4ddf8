// Keeps the passes of a pipeline from losing one another's files, or the tool's.

#ifndef PRERUN_DRIVER_FILES_GUARD_H
#define PRERUN_DRIVER_FILES_GUARD_H

#include "passes/driver/files/conflicts.h"
#include "passes/plan/session.h"

/// The two hooks of a BridgePass that takes files. They make its files known before any pass runs.
void *declareFiles(const BridgePass *pass, MlirContext context, const char *const *values);
void retractFiles(void *declaration);

/// From now on, each path takes one export or report. A tool's process is one invocation, in which
/// --split-input-file or nested modules may run a pass several times; an embedder's is not.
/// `addToolUses` adds the tool's own files.
void guardToolFiles(void (*addToolUses)(FileUse **uses), bool (*splitsInput)(void));

/// What one run of a pass may know of the tool's other runs. Both give false outside a tool.
void noteFileIsBound(const char *path);
bool toolHasBoundFile(const char *path);
bool toolSplitsInput(void);

/// False, after an error, if an output of the pipeline is an input or another output, or if one of
/// this pass cannot be written, which must show before anything is exported. Sets `inputFiles` and
/// `isExportReadLater`.
bool checkFiles(Session *session, const BridgePass *pass, const char *const *values);

#endif // PRERUN_DRIVER_FILES_GUARD_H
