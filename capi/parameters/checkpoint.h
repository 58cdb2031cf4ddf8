// Puts finished shards and their index in the place of an earlier checkpoint. Whenever the process
// stops, the index on disk and the shards that it names are all earlier ones or all new ones.

#ifndef PRERUN_PARAMETERS_CHECKPOINT_H
#define PRERUN_PARAMETERS_CHECKPOINT_H

#include "capi/parameters/files.h"
#include "capi/parameters/safetensors.h"
#include "prerun-c/Parameters.h"

typedef struct {
  StagedFile file;
  const SafetensorsEntry *entries;
  size_t numEntries;
} Shard;

/// `shards` is an stb_ds array. No file of `source` is replaced or removed. Returns 0 or an errno
/// value, and in that case leaves the folder as it was.
int checkpointPublish(const char *indexPath, Shard *shards, PrerunParameterStore source);

#endif // PRERUN_PARAMETERS_CHECKPOINT_H
