// Reading and combining attribute dictionaries, which MLIR keeps sorted and immutable.

#ifndef PRERUN_GPU_ATTRIBUTES_H
#define PRERUN_GPU_ATTRIBUTES_H

#include "capi/core/ir.h"

static inline bool dictionaryHas(MlirAttribute dictionary, const char *name) {
  return !mlirAttributeIsNull(mlirDictionaryAttrGetElementByName(dictionary, ref(name)));
}

/// Appends to the stb_ds array `entries`.
void appendEntries(MlirNamedAttribute **entries, MlirAttribute dictionary);

/// Makes a dictionary of the stb_ds array `entries`, which it frees. Of two entries with one name,
/// the later wins.
MlirAttribute dictionaryTake(MlirContext context, MlirNamedAttribute *entries);

/// False unless `attribute` is an index or a signless integer of at most 64 bits. It may be null.
bool readInteger(MlirAttribute attribute, int64_t *value);

/// False unless a constant op gives `value`, and readInteger takes that constant.
bool readConstantInteger(MlirValue value, int64_t *integer);

#endif // PRERUN_GPU_ATTRIBUTES_H
