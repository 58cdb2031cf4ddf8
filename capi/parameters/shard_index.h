// The JSON index of a sharded checkpoint, whose "weight_map" names the file of each tensor.

#ifndef PRERUN_PARAMETERS_SHARD_INDEX_H
#define PRERUN_PARAMETERS_SHARD_INDEX_H

#include "capi/parameters/reader.h"

#define INDEX_SUFFIX ".index.json"

/// Reads the shards beside the index `file`, and adds the tensors that the index assigns to each.
char *shardIndexRead(ParameterListing *listing, const MappedFile *file);

/// The file name of each shard, once, for freeTextArray. Empty if the index is not valid.
char **shardIndexListShards(const MappedFile *file);

/// The text of an index of the listing's tensors, whose file `i` is at `shardPaths[i]`. The caller
/// frees it. Null if the name of a shard is not UTF-8.
char *shardIndexPrint(const ParameterListing *listing, char *const *shardPaths);

#endif // PRERUN_PARAMETERS_SHARD_INDEX_H
