// What prerun-lower-parameters puts in a module for the runtime. Compiled models depend on it, so a
// change needs a new MANIFEST_VERSION, and the runtime must go on reading the earlier ones.

#ifndef PRERUN_RUNTIME_MODEL_H
#define PRERUN_RUNTIME_MODEL_H

#include "prerun-c/Runtime.h"

#include <jansson.h>
#include <stddef.h>
#include <stdint.h>

enum { MANIFEST_VERSION = 1 };

/// MLIR's descriptor of a memref<?xi8>.
typedef struct {
  void *allocated, *aligned;
  int64_t offset, size, stride;
} WeightDescriptor;

/// A mutable global of the module, whose pointers start as null.
struct PrerunModel {
  /// The module's table of weights, once it is filled in.
  WeightDescriptor *_Atomic table;
  struct LoadedWeights *loaded;
  /// Texts that each end in a NUL: the manifest in JSON; the folder in which the module was
  /// lowered, or "" if no path is relative; each path; and "". JSON could hold only UTF-8 paths.
  char texts[];
};

/// Its version, the names of the entry points, the fingerprint or "", and the weights.
#define MANIFEST_FORMAT "[i,o,s,o]"

/// A weight's name and dtype in the file, its shape, and whether the model writes it.
#define WEIGHT_FORMAT "[s,s,o,b]"

static inline json_t *manifestShape(const int64_t *extents, ptrdiff_t rank) {
  json_t *shape = json_array();
  for (ptrdiff_t d = 0; d < rank; ++d)
    json_array_append_new(shape, json_integer(extents[d]));
  return shape;
}

/// Each function that reads weights calls this first. It fills in `table`, with a descriptor per
/// weight of the manifest, unless that has been done. Thread-safe.
PRERUN_RUNTIME_EXPORTED void prerunRuntimeBind(PrerunModel *model, WeightDescriptor *table);

#endif // PRERUN_RUNTIME_MODEL_H
