// Finds an output that would overwrite an input, or another output.

#ifndef PRERUN_DRIVER_FILES_CONFLICTS_H
#define PRERUN_DRIVER_FILES_CONFLICTS_H

#include "capi/parameters/file_id.h"

/// Inputs come first.
typedef enum {
  USE_MODEL,
  /// An index stands for its shards too.
  USE_PARAMETERS,
  USE_OTHER_INPUT,
  /// Written in place by the tool, which may empty it before any pass runs.
  USE_TOOL_OUTPUT,
  /// The module of prerun-opt, which may replace the model.
  USE_STAGED_MODULE,
  USE_EXPORT,
  USE_REPORT
} UseKind;

enum { NO_PASS = -1 };

typedef struct {
  UseKind kind;
  /// The position in the pipeline of the pass that uses it, or NO_PASS for the tool.
  int pass;
  /// `label` is how the user gave it, such as "export=a".
  char *path, *label;
  /// Whether its pass takes no parameters but the module's own export.
  bool needsExport;
} FileUse;

/// Lists of uses are stb_ds arrays. An empty path is not added. The label is `prefix` and `path`.
void addUse(FileUse **uses, UseKind kind, int pass, const char *prefix, const char *path);

/// Does nothing unless the option of that name takes a file and `value` is one.
void addOptionUse(FileUse **uses, int pass, MlirStringRef option, const char *value);

void freeUses(FileUse *uses);

/// Whether `use` is an export that a later pass takes its parameters from, or is that later use.
bool isPassedOn(const FileUse *uses, const FileUse *use);

/// Whether a later pass that takes any checkpoint has its parameters from `export`.
bool isBoundLater(const FileUse *uses, const FileUse *export);

typedef enum {
  /// Those in which one of the tool's own outputs takes part.
  CONFLICTS_OF_TOOL,
  /// Those in which a pass takes part.
  CONFLICTS_OF_PASSES
} ConflictScope;

/// Null, or a message that the caller frees. If `inputs` is not null, every input and its shards
/// are added to that stb_ds array, unless nothing is written.
char *findConflict(const FileUse *uses, ConflictScope scope, FileId **inputs);

/// The same for CONFLICTS_OF_TOOL. Weights are never the place for the module, `output`, even if
/// the command names them nowhere else, or only in an option that is mistyped. `prefix` labels it.
char *findToolConflict(const FileUse *uses, const char *prefix, const char *output);

#endif // PRERUN_DRIVER_FILES_CONFLICTS_H
