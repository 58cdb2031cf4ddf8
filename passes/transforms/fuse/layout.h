// Where the elements of a tensor lie in the weight that it was copied from.

#ifndef PRERUN_FUSE_LAYOUT_H
#define PRERUN_FUSE_LAYOUT_H

#include "passes/plan/rewrite/axes.h"
#include "passes/transforms/fuse/link.h"

/// A strided view that covers all of a row-major weight. A stride is 0 along a dimension that
/// repeats, or has extent 1. Only such a dimension can have a dynamic extent.
typedef struct {
  int rank;
  int64_t extents[PRERUN_MAX_RANK], strides[PRERUN_MAX_RANK];
} StridedView;

/// Of a weight itself, which has a static shape.
StridedView layoutOfWeight(MlirType type);

/// From the link's input to its result. False if no strides describe that, as when a reshape joins
/// two dimensions that a transpose has swapped.
bool layoutThroughLink(StridedView *layout, const CopyLink *link);

/// The dimensions that have a stride, in the weight's order. Their extents are a shape for it.
Axes axesInWeightOrder(const StridedView *layout);

#endif // PRERUN_FUSE_LAYOUT_H
