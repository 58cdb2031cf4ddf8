// Replaces a sharded checkpoint: an index and its shards. If the process stops at any moment, the
// index on disk names either all of the earlier shards or all of the new ones.

#ifndef PRERUN_PARAMETERS_CHECKPOINT_H
#define PRERUN_PARAMETERS_CHECKPOINT_H

#include "capi/parameters/file_id.h"
#include "capi/parameters/files.h"
#include "capi/parameters/staged_file.h"

/// The shards of an export before they are published. It starts zeroed. Its arrays are stb_ds
/// arrays.
typedef struct {
  /// The path of the index, which is borrowed. Null if there is no index.
  const char *path;
  StagedFile *shards;
  /// The tensors and the metadata. A tensor's `file` is a position in `shards`.
  ParameterListing listing;
  /// Input files, which are never removed, even if the earlier index lists them.
  FileId *inputs;
  /// The rest is set by checkpointPlaceShards.
  FileId *earlierShards;
  char **shardPaths;
  /// The number in the shards' names, or 0 if they have the usual names.
  unsigned tag;
  size_t numPlaced;
} Checkpoint;

/// Publishes the shards under unused names, and stages an index of them, which the caller publishes
/// and drops. Returns 0 or an errno value.
int checkpointPlaceShards(Checkpoint *checkpoint, StagedFile *index, bool syncs);

/// Removes the placed shards. Call it if the index is not published after all.
void checkpointRemoveShards(Checkpoint *checkpoint);

/// Removes the earlier shards and gives the new ones the usual names, once the index is published.
void checkpointFinish(Checkpoint *checkpoint, bool syncs);

void checkpointFree(Checkpoint *checkpoint);

/// The shards that the index on disk lists, as an stb_ds array. Their paths are resolved only as
/// far as the folder. Empty if there is no valid index.
FileId *checkpointListShards(const char *indexPath);

/// Whether an export to `indexPath` could give a shard the resolved path `path`.
bool checkpointMayName(const char *indexPath, const char *path);

#endif // PRERUN_PARAMETERS_CHECKPOINT_H
