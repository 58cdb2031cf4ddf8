// Puts finished shards and their index in the place of an earlier checkpoint. Whenever the process
// stops, the index on disk and the shards that it names are all earlier ones or all new ones.

#ifndef PRERUN_PARAMETERS_CHECKPOINT_H
#define PRERUN_PARAMETERS_CHECKPOINT_H

#include "capi/parameters/file_id.h"
#include "capi/parameters/files.h"

#include <jansson.h>

/// It owns all that it points to. The arrays are stb_ds arrays.
typedef struct {
  char *indexPath;
  StagedFile *shards;
  /// The index's metadata, and an object that gives the position of each tensor's shard.
  json_t *metadata, *shardOfTensor;
  /// Inputs, which stay even if the earlier index lists them.
  FileId *inputs;
  /// Set by checkpointPlaceShards.
  FileId *earlierShards;
  unsigned naming;
  size_t numPlaced;
} Checkpoint;

/// Gives the shards names that nothing else has, and stages an index of them, which the caller
/// publishes and drops. Returns 0 or an errno value.
int checkpointPlaceShards(Checkpoint *checkpoint, StagedFile *index, bool syncs);

/// Undoes that, when the index is not published after all.
void checkpointRemoveShards(Checkpoint *checkpoint);

/// Once the index is published: removes the earlier shards, and gives the new ones the usual names.
void checkpointFinish(Checkpoint *checkpoint, bool syncs);

/// Accepts null.
void checkpointDestroy(Checkpoint *checkpoint);

/// The shards that the index on disk lists, as an stb_ds array. Their paths are resolved only as
/// far as the folder. Empty if there is no valid index.
FileId *checkpointListShards(const char *indexPath);

/// Whether an export to `indexPath` could give a shard the resolved path `path`.
bool checkpointMayName(const char *indexPath, const char *path);

#endif // PRERUN_PARAMETERS_CHECKPOINT_H
