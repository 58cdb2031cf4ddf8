// Finds the weights of a manifest in parameter files.

#ifndef PRERUN_RUNTIME_WEIGHTS_H
#define PRERUN_RUNTIME_WEIGHTS_H

#include "capi/parameters/reader.h"
#include "capi/runtime/model.h"

typedef struct LoadedWeights {
  ParameterListing listing;
  /// stb_ds arrays: a descriptor per weight, and the memory of those that could not stay in place.
  WeightDescriptor *descriptors;
  char **copies;
} LoadedWeights;

/// `paths` is an stb_ds array, and `weights` the manifest's list. Returns null and sets `*loaded`,
/// or returns a message that the caller frees.
char *loadWeights(char *const *paths, const char *fingerprint, const json_t *weights,
                  LoadedWeights **loaded);

/// Accepts null.
void unloadWeights(LoadedWeights *loaded);

#endif // PRERUN_RUNTIME_WEIGHTS_H
