// The ops that may lie between a weight and its consumer: those that only rearrange, repeat or
// convert its elements.

#ifndef PRERUN_FUSE_LINK_H
#define PRERUN_FUSE_LINK_H

#include "passes/ops/table.h"

/// Bounds each walk over links, which keeps the stage linear in the ops.
enum { MOST_LINKS = 16 };

typedef struct {
  MlirOperation op;
  /// The tensor that it reads.
  MlirValue input;
  /// COPY_BY_MAPS, COPY_RESHAPE, COPY_TILE or COPY_RETYPE. The last moves no element.
  CopyKind kind;
  /// For COPY_BY_MAPS: where each dimension of the input lies in the result. -1 drops one of
  /// extent 1.
  int targets[PRERUN_MAX_RANK];
  /// What converts each element: `op` itself, or the one op in its body. Null if nothing does.
  MlirOperation conversion;
} CopyLink;

/// False for any other op, or a null one. Of conversions, it takes a front end's and those that
/// widen.
bool readLink(MlirOperation op, CopyLink *link);

/// Whether the link changes the order of the dimensions.
bool linkPermutes(const CopyLink *link);

static inline MlirValue linkResult(const CopyLink *link) {
  return mlirOperationGetResult(link->op, 0);
}

#endif // PRERUN_FUSE_LINK_H
