// One output on its way to its path: staged out of sight, then published, and until it is finished
// able to give way again to the earlier file. The functions return 0 or an errno value.

#ifndef PRERUN_PARAMETERS_OUTPUT_H
#define PRERUN_PARAMETERS_OUTPUT_H

#include "capi/parameters/checkpoint.h"

/// In the order of publishing.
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
  /// As the user gave it, and where that leads.
  char *path, *target;
  /// The contents. For a checkpoint, its index, which is written only as it is published.
  StagedFile file;
  /// Null unless it has shards.
  Checkpoint *checkpoint;
  /// The open target, or -1 for a rename.
  int destination;
  /// Whether it is a module that takes the place of the tool's input.
  bool replacesInput;
  bool replaces, syncs, hasChangedTarget;
  /// The earlier file: under another name for a rename, and otherwise a copy.
  char *earlierPath;
  StagedFile earlierCopy;
} Output;

/// An output that is renamed to `target`. The caller gives it a file or a checkpoint.
Output *outputCreate(OutputKind kind, const char *path, const char *target);

/// Creates an output with an empty file, for whatever `path` leads to; "-" is standard output. It
/// changes nothing there. Destroy the output even on failure.
int outputOpen(OutputKind kind, const char *path, bool replacesInput, Output **opened);

/// Syncs the contents if they replace a file, or if `mustSync`.
int outputSeal(Output *output, bool mustSync);

/// Keeps the earlier file for outputUndo. With `withdraws`, it also leaves its path.
int outputKeepEarlier(Output *output, bool withdraws);

int outputPublish(Output *output);

/// Leaves the path as it was before outputKeepEarlier, however far publishing has come.
int outputUndo(Output *output);

/// Removes what is left of the earlier output.
void outputFinish(Output *output);

/// Accepts null.
void outputDestroy(Output *output);

/// The message for a failure. The caller frees it.
char *outputDescribeError(const Output *output, int error);

#endif // PRERUN_PARAMETERS_OUTPUT_H
