// Finds the stored name that is most like a missing one.

#ifndef PRERUN_BIND_NEAREST_H
#define PRERUN_BIND_NEAREST_H

#include "passes/transforms/bind/match.h"

typedef struct {
  const char *name;
  size_t length;
  ptrdiff_t position;
} IndexedName;

/// The stored names, as stb_ds arrays: sorted from their starts, and from their ends.
typedef struct {
  PrerunParameterStore store;
  IndexedName *byStart, *byEnd;
} NameIndex;

NameIndex nameIndexCreate(PrerunParameterStore store);
void nameIndexDestroy(NameIndex *index);

/// Compares the `reach` names on each side of where the tensor's would stand in either order. One
/// that is not in use and has the right shape counts as nearer. Null if the store is empty.
const IndexedName *nameIndexFindNearest(const NameIndex *index, const WantedTensor *tensor,
                                        const bool *isUsed, ptrdiff_t reach);

/// The bytes that two names share at their starts, and at their ends.
size_t sharedStart(MlirStringRef a, MlirStringRef b);
size_t sharedEnd(MlirStringRef a, MlirStringRef b);

#endif // PRERUN_BIND_NEAREST_H
