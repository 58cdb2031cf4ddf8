// The JSON index of a sharded checkpoint, whose "weight_map" names the file of each tensor.

#ifndef PRERUN_PARAMETERS_SHARD_INDEX_H
#define PRERUN_PARAMETERS_SHARD_INDEX_H

#include "capi/core/support.h"

#include <jansson.h>

#define INDEX_SUFFIX ".index.json"
#define INDEX_MAP_KEY "weight_map"
#define INDEX_METADATA_KEY "metadata"

/// The index, which the caller releases. Its map is an object, and every value there is the name
/// of a file without a folder. Null after an error that names `path`.
json_t *shardIndexParse(MlirStringRef bytes, const char *path, MlirLocation location);

#endif // PRERUN_PARAMETERS_SHARD_INDEX_H
