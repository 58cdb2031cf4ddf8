// One output file of a run: the module, an export or a report. It is staged out of sight and then
// published. Until outputFinish, publishing can be undone, which brings back the earlier file.
// The functions return 0 or an errno value.

#ifndef PRERUN_PARAMETERS_OUTPUT_H
#define PRERUN_PARAMETERS_OUTPUT_H

#include "capi/parameters/checkpoint.h"

/// A transaction publishes the kinds in this order.
typedef enum { OUTPUT_REPORT, OUTPUT_EXPORT, OUTPUT_MODULE } OutputKind;

typedef enum {
  PUBLISH_BY_RENAME,
  /// For a file that a rename cannot replace, or that somebody holds open in order to read it.
  PUBLISH_IN_PLACE,
  /// For a pipe, a device or standard output. It cannot be undone.
  PUBLISH_TO_STREAM
} PublishMethod;

typedef struct {
  OutputKind kind;
  PublishMethod method;
  /// The path as the user gave it, and the file that it leads to.
  char *path, *target;
  /// The contents. For a checkpoint, its index, which is written only as it is published.
  StagedFile file;
  /// Has a path only for a sharded export.
  Checkpoint checkpoint;
  /// The open target, or -1 for a rename.
  int destination;
  /// Whether it is a module that takes the place of the tool's input.
  bool replacesInput;
  /// Whether a file is at the target already, and whether the new one is flushed to disk.
  bool replaces, syncs;
  /// Whether outputUndo has to restore the target.
  bool hasChangedTarget;
  /// The backup of the earlier file: another name for PUBLISH_BY_RENAME, and otherwise a copy.
  char *backupPath;
  StagedFile backupCopy;
} Output;

/// An output that is published by a rename. It takes over `target`, which the caller may set later.
/// The caller adds a file or a checkpoint.
Output *outputCreate(OutputKind kind, const char *path, char *target);

/// Creates an output with an empty file, for whatever `path` leads to; "-" is standard output. It
/// changes nothing there. Destroy the output even on failure.
int outputOpen(OutputKind kind, const char *path, bool replacesInput, Output **opened);

/// Syncs the contents if they replace a file, or if `mustSync`.
int outputSync(Output *output, bool mustSync);

/// Keeps the earlier file for outputUndo. With `clearsPath`, also removes or empties the target.
int outputBackUp(Output *output, bool clearsPath);

int outputPublish(Output *output);

/// Leaves the path as it was before outputBackUp, however far publishing has come.
int outputUndo(Output *output);

/// Removes the backup and any earlier shards. The output can then no longer be undone.
void outputFinish(Output *output);

/// Accepts null.
void outputDestroy(Output *output);

/// The message for a failure. The caller frees it.
char *outputDescribeError(const Output *output, int error);

#endif // PRERUN_PARAMETERS_OUTPUT_H
